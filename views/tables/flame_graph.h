#pragma once

#include <QAbstractScrollArea>
#include <optional>
#include <vector>

#include "views/tables/call_tree_model.h"

namespace warpsight {

// A call tree as boxes, each as wide as its time and below its parent. A click selects a box, and a
// double click gives it the whole width.
class FlameGraph : public QAbstractScrollArea {
  Q_OBJECT

 public:
  FlameGraph();

  // Null shows nothing.
  void set_tree(CallTreePtr tree);
  void mark(CallTree::Index node);
  // In the viewport. Empty if the node is too narrow to draw.
  std::optional<QRectF> rect_of(CallTree::Index node) const;

 signals:
  void node_chosen(warpsight::CallTree::Index node);

 protected:
  void paintEvent(QPaintEvent* event) override;
  void resizeEvent(QResizeEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseDoubleClickEvent(QMouseEvent* event) override;
  bool viewportEvent(QEvent* event) override;

 private:
  struct Box {
    CallTree::Index node = 0;
    double left = 0;
    double width = 0;
  };

  void lay_out();
  int row_height() const;
  QRectF rect_of(const Box& box, std::size_t depth) const;
  std::optional<CallTree::Index> node_at(QPointF point) const;
  QString label_of(CallTree::Index node) const;

  CallTreePtr tree_;
  CallTree::Index zoomed_ = CallTree::kRoot;
  std::optional<CallTree::Index> marked_;
  std::vector<std::vector<Box>> rows_;
};

}  // namespace warpsight
