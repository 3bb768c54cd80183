#pragma once

#include <QScrollArea>

#include "views/tables/call_tree_model.h"

namespace warpsight {

class DrawingView;

// A call tree as a flame chart. A click selects a box, and a double click gives it the whole width.
class FlameGraph : public QScrollArea {
  Q_OBJECT

 public:
  FlameGraph();

  // Null shows nothing.
  void set_tree(CallTreePtr tree);
  void mark(CallTree::Index node);

 signals:
  void node_chosen(warpsight::CallTree::Index node);

 private:
  void zoom_to(CallTree::Index node);

  CallTreePtr tree_;
  CallTree::Index zoomed_ = CallTree::kRoot;
  DrawingView* chart_;
};

}  // namespace warpsight
