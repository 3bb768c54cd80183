#pragma once

#include <QAbstractItemModel>
#include <QColor>
#include <memory>

#include "analysis/tables/call_tree.h"
#include "report/tables/call_tree_columns.h"

namespace warpsight {

using CallTreePtr = std::shared_ptr<const CallTree>;

QRgb node_colour(const CallTree& tree, CallTree::Index node);

// A call tree for a QTreeView, with TableModel's roles.
class CallTreeModel : public QAbstractItemModel {
 public:
  using QAbstractItemModel::QAbstractItemModel;

  // Null shows nothing.
  void set_tree(CallTreePtr tree);
  static CallTree::Index node_at(const QModelIndex& index);
  QModelIndex index_of_node(CallTree::Index node) const;

  QModelIndex index(int row, int column, const QModelIndex& parent = {}) const override;
  QModelIndex parent(const QModelIndex& child) const override;
  int rowCount(const QModelIndex& parent = {}) const override;
  int columnCount(const QModelIndex& parent = {}) const override;
  QVariant data(const QModelIndex& index, int role) const override;
  QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

 private:
  CallTreePtr tree_;
  std::vector<ColumnOf<CallTree::Index>> columns_;
};

}  // namespace warpsight
