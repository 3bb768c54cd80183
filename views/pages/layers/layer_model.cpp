#include "views/pages/layers/layer_model.h"

#include <algorithm>
#include <utility>

#include "analysis/path/changes.h"
#include "report/charts/layer_flame.h"
#include "views/common/qt_text.h"
#include "views/common/theme.h"
#include "views/tables/table_model.h"

namespace warpsight {
namespace {

std::vector<bool> layers_to_show(const LayerTree& tree, const NameFilter& filter) {
  std::vector<bool> is_shown(tree.size());
  for (LayerTree::Index i = 1; i < tree.size(); ++i)
    is_shown[i] =
        is_shown[tree[i].parent] || filter.accepts(tree[i].name) || filter.accepts(tree[i].path);
  for (LayerTree::Index i = tree.size(); --i > 0;) {
    if (is_shown[i]) is_shown[tree[i].parent] = true;
  }
  return is_shown;
}

}  // namespace

void LayerModel::set_layers(std::shared_ptr<const Layers> layers, LayerView view, Measure measure,
                            const NameFilter& filter) {
  beginResetModel();
  layers_ = std::move(layers);
  tree_ = layers_ ? &layers_->tree(view) : nullptr;
  measure_ = measure;
  sorted_by_ = 1;
  columns_.clear();
  children_.clear();
  if (tree_ != nullptr) {
    columns_ = layer_columns(*tree_, measure);
    const std::vector<bool> is_shown = layers_to_show(*tree_, filter);
    for (Index layer = 0; layer < tree_->size(); ++layer) {
      std::vector<Index>& shown = children_.emplace_back(tree_->ranked_children(layer, measure));
      std::erase_if(shown, [&](Index child) { return !is_shown[child]; });
      shown.resize(std::min(shown.size(), TableModel::kMostRows));
    }
    order_children();
  }
  endResetModel();
}

void LayerModel::order_children() {
  row_.assign(tree_->size(), -1);
  const auto& [heading, value] = columns_[sorted_by_];
  for (std::vector<Index>& children : children_) {
    std::ranges::stable_sort(children,
                             [descending = !heading.is_text(), &cell = value](Index a, Index b) {
                               return sorts_before(cell(a), cell(b), descending);
                             });
    for (std::size_t row = 0; row < children.size(); ++row)
      row_[children[row]] = static_cast<int>(row);
  }
}

void LayerModel::sort(int column, Qt::SortOrder /*order*/) {
  if (column < 0 || column >= columnCount()) return;
  emit layoutAboutToBeChanged();
  sorted_by_ = static_cast<std::size_t>(column);
  order_children();
  for (const QModelIndex& old : persistentIndexList())
    changePersistentIndex(old, createIndex(row_[layer_at(old)], old.column(), layer_at(old)));
  emit layoutChanged();
}

LayerModel::Index LayerModel::layer_at(const QModelIndex& index) {
  return index.isValid() ? static_cast<Index>(index.internalId()) : LayerTree::kRoot;
}

QModelIndex LayerModel::index_of_layer(Index layer) const {
  return row_[layer] < 0 ? QModelIndex() : createIndex(row_[layer], 0, layer);
}

QModelIndex LayerModel::index(int row, int column, const QModelIndex& parent) const {
  if (!hasIndex(row, column, parent)) return {};
  return createIndex(row, column, children_[layer_at(parent)][static_cast<std::size_t>(row)]);
}

QModelIndex LayerModel::parent(const QModelIndex& child) const {
  return child.isValid() ? index_of_layer(tree()[layer_at(child)].parent) : QModelIndex();
}

int LayerModel::rowCount(const QModelIndex& parent) const {
  if (tree_ == nullptr || parent.column() > 0) return 0;
  return static_cast<int>(children_[layer_at(parent)].size());
}

int LayerModel::columnCount(const QModelIndex& /*parent*/) const {
  return static_cast<int>(columns_.size());
}

QVariant LayerModel::data(const QModelIndex& index, int role) const {
  if (!index.isValid()) return {};
  const Index node = layer_at(index);
  const Layer& layer = tree()[node];
  const auto& [heading, value] = columns_[static_cast<std::size_t>(index.column())];
  if (role == TableModel::SwatchRole)
    return layer.type == Layer::kOp ? QColor(layer_colour(*layers_->run, layer)) : QVariant();
  if (role == TableModel::TargetRole) {
    const bool is_module = layer.type == Layer::kModule || layer.type == Layer::kClass;
    const bool has_path = layer.type == Layer::kModule && !layer.path.empty();
    return QString::fromStdString(layer.line ? target_of_line(layer.line->file, layer.line->line)
                                  : is_module
                                      ? target_of_layer(has_path ? layer.path : layer.class_name)
                                      : "");
  }
  if (role == TableModel::BarRole) return index.column() == 1 ? tree().share(node, measure_) : 0.0;
  if (role == Qt::ToolTipRole && index.column() == 0) {
    return plain_tooltip(qt(layer.line           ? full_text(*layer.line)
                            : layer.path.empty() ? layer.name
                                                 : layer.path));
  }
  if (heading.key == "odd" && role == Qt::ForegroundRole) return QColor(theme().slower);
  if (heading.key == "odd" && layer.oddness.empty()) return {};
  if (heading.key == "odd" && role == Qt::ToolTipRole) return plain_tooltip(qt(layer.oddness));
  return cell_data(value(node), heading, index.column() == 0, role);
}

QVariant LayerModel::headerData(int section, Qt::Orientation orientation, int role) const {
  if (orientation != Qt::Horizontal || section < 0 || section >= columnCount()) return {};
  const Heading& heading = columns_[static_cast<std::size_t>(section)].heading;
  if (role == Qt::DisplayRole && std::cmp_equal(section, sorted_by_))
    return qt(heading.title) + (heading.is_text() ? " ▴" : " ▾");
  if (role != Qt::ToolTipRole) return heading_data(heading, role);
  if (heading.key == "share_of_limit")
    return tr("The least time that the GPU allows for this work, over the time that it took");
  if (heading.key == "headroom_ns") return tr("The most that faster kernels could gain");
  if (heading.key == "self_ns") return tr("Without the layers inside it");
  return {};
}

}  // namespace warpsight
