#include "views/tables/call_tree_model.h"

#include "analysis/path/changes.h"
#include "report/charts/flame_chart.h"
#include "views/common/qt_text.h"
#include "views/common/theme.h"
#include "views/tables/table_model.h"

namespace warpsight {

QRgb node_colour(const CallTree& tree, CallTree::Index node) {
  if (node == CallTree::kRoot) return theme().raised;
  return colour_of_node(tree, node);
}

void CallTreeModel::set_tree(CallTreePtr tree) {
  beginResetModel();
  tree_ = std::move(tree);
  columns_ = tree_ ? call_tree_columns(*tree_) : decltype(columns_)();
  endResetModel();
}

CallTree::Index CallTreeModel::node_at(const QModelIndex& index) {
  return index.isValid() ? static_cast<CallTree::Index>(index.internalId()) : CallTree::kRoot;
}

QModelIndex CallTreeModel::index_of_node(CallTree::Index node) const {
  if (node == CallTree::kRoot) return {};
  const CallTree::Index row = node - (*tree_)[(*tree_)[node].parent].first_child;
  return row < TableModel::kMostRows ? createIndex(static_cast<int>(row), 0, node) : QModelIndex();
}

QModelIndex CallTreeModel::index(int row, int column, const QModelIndex& parent) const {
  if (!hasIndex(row, column, parent)) return {};
  return createIndex(row, column,
                     (*tree_)[node_at(parent)].first_child + static_cast<CallTree::Index>(row));
}

QModelIndex CallTreeModel::parent(const QModelIndex& child) const {
  return child.isValid() ? index_of_node((*tree_)[node_at(child)].parent) : QModelIndex();
}

int CallTreeModel::rowCount(const QModelIndex& parent) const {
  if (!tree_ || parent.column() > 0) return 0;
  return static_cast<int>(
      std::min<std::size_t>((*tree_)[node_at(parent)].child_count, TableModel::kMostRows));
}

int CallTreeModel::columnCount(const QModelIndex& /*parent*/) const {
  return static_cast<int>(columns_.size());
}

QVariant CallTreeModel::data(const QModelIndex& index, int role) const {
  if (!index.isValid()) return {};
  const CallTree::Index node = node_at(index);
  if (role == TableModel::SwatchRole) return QColor(node_colour(*tree_, node));
  if (role == TableModel::TargetRole) {
    const NameId name = (*tree_)[node].name;
    return QString::fromStdString(
        target_named(tree_->names().name(name), tree_->names().kind(name)));
  }
  if (role == Qt::ToolTipRole && index.column() == 0)
    return plain_tooltip(qt(tree_->names().name((*tree_)[node].name)));
  if (role == TableModel::BarRole && index.column() == 1) {
    return static_cast<double>(tree_->weight(node)) /
           static_cast<double>(tree_->weight(CallTree::kRoot));
  }
  const auto& [heading, value] = columns_[static_cast<std::size_t>(index.column())];
  return cell_data(value(node), heading, index.column() == 0, role);
}

QVariant CallTreeModel::headerData(int section, Qt::Orientation orientation, int role) const {
  if (orientation != Qt::Horizontal || section < 0 || section >= columnCount()) return {};
  return heading_data(columns_[static_cast<std::size_t>(section)].heading, role);
}

}  // namespace warpsight
