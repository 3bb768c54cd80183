#include "views/tables/flame_graph.h"

#include <QMouseEvent>
#include <QPainter>
#include <QScrollBar>
#include <QToolTip>
#include <algorithm>

#include "base/units.h"
#include "report/tables/call_tree_columns.h"
#include "views/common/qt_text.h"
#include "views/common/theme.h"

namespace warpsight {
namespace {

// Below the box that is zoomed to. Zooming further shows more.
constexpr std::size_t kMostLevels = 300;
constexpr double kNarrowest = 1.5;

}  // namespace

FlameGraph::FlameGraph() {
  setFrameShape(QFrame::NoFrame);
  setFocusPolicy(Qt::NoFocus);
  setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  setVerticalScrollBarPolicy(Qt::ScrollBarAlwaysOn);  // Or its coming would change every width.
  setAccessibleName(tr("Flame graph"));
}

void FlameGraph::set_tree(CallTreePtr tree) {
  tree_ = std::move(tree);
  zoomed_ = CallTree::kRoot;
  marked_.reset();
  lay_out();
  // Begins a little above the first place where the time divides.
  const auto divided = std::ranges::find_if(rows_, [](const auto& row) { return row.size() > 1; });
  const auto hidden = divided == rows_.end() ? 0 : static_cast<int>(divided - rows_.begin()) - 4;
  verticalScrollBar()->setValue(hidden * row_height());
}

void FlameGraph::mark(CallTree::Index node) {
  marked_ = node;
  if (const std::optional<QRectF> box = rect_of(node);
      box && (box->top() < 0 || box->bottom() > viewport()->height()))
    verticalScrollBar()->setValue(verticalScrollBar()->value() + qRound(box->top()) -
                                  viewport()->height() / 2);
  viewport()->update();
}

int FlameGraph::row_height() const {
  return fontMetrics().height() + 5;
}

void FlameGraph::lay_out() {
  rows_.clear();
  if (tree_ && tree_->weight(zoomed_) > 0) {
    const CallTree& tree = *tree_;
    const double width = viewport()->width();
    for (CallTree::Index up = zoomed_;; up = tree[up].parent) {
      rows_.push_back({{up, 0, width}});
      if (up == CallTree::kRoot) break;
    }
    std::ranges::reverse(rows_);
    const double scale = width / static_cast<double>(tree.weight(zoomed_));
    for (std::size_t level = 0; level < kMostLevels; ++level) {
      std::vector<Box> below;
      for (const Box& box : rows_.back()) {
        double left = box.left;
        for (CallTree::Index i = 0; i < tree[box.node].child_count; ++i) {
          const CallTree::Index child = tree[box.node].first_child + i;
          const double length = static_cast<double>(tree.weight(child)) * scale;
          if (length < kNarrowest) break;
          below.push_back({child, left, length});
          left += length;
        }
      }
      if (below.empty()) break;
      rows_.push_back(std::move(below));
    }
  }
  verticalScrollBar()->setRange(
      0, static_cast<int>(rows_.size()) * row_height() - viewport()->height());
  verticalScrollBar()->setSingleStep(row_height());
  verticalScrollBar()->setPageStep(viewport()->height());
  viewport()->update();
}

QRectF FlameGraph::rect_of(const Box& box, std::size_t depth) const {
  const int top = static_cast<int>(depth) * row_height() - verticalScrollBar()->value();
  return {box.left, top + 1.0, std::max(1.0, box.width - 1), row_height() - 1.0};
}

std::optional<QRectF> FlameGraph::rect_of(CallTree::Index node) const {
  for (std::size_t depth = 0; depth < rows_.size(); ++depth) {
    const auto box = std::ranges::find(rows_[depth], node, &Box::node);
    if (box != rows_[depth].end()) return rect_of(*box, depth);
  }
  return std::nullopt;
}

std::optional<CallTree::Index> FlameGraph::node_at(QPointF point) const {
  const int depth = (qRound(point.y()) + verticalScrollBar()->value()) / row_height();
  if (depth < 0 || depth >= std::ssize(rows_)) return std::nullopt;
  for (const Box& box : rows_[static_cast<std::size_t>(depth)]) {
    if (point.x() >= box.left && point.x() < box.left + box.width) return box.node;
  }
  return std::nullopt;
}

QString FlameGraph::label_of(CallTree::Index node) const {
  if (node != CallTree::kRoot) return one_line(tree_->names().short_name((*tree_)[node].name));
  return (tree_->spec().by_gpu ? tr("%1 of GPU time") : tr("%1 of CPU time"))
             .arg(qt(format_duration(tree_->weight(node)))) +
         (zoomed_ == CallTree::kRoot ? tr(" · double-click a box to zoom")
                                     : tr(" · click to zoom out"));
}

void FlameGraph::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(viewport());
  painter.fillRect(viewport()->rect(), QColor(theme().canvas));
  for (auto depth = static_cast<std::size_t>(verticalScrollBar()->value() / row_height());
       depth < rows_.size() && rect_of(rows_[depth][0], depth).top() < viewport()->height();
       ++depth) {
    for (const Box& box : rows_[depth]) {
      const QRectF area = rect_of(box, depth);
      const QRgb fill = node_colour(*tree_, box.node);
      painter.fillRect(area, QColor(fill));
      if (box.node == marked_) {
        painter.setPen(QPen(QColor(theme().text), 2));
        painter.drawRect(area.adjusted(1, 1, -1, -1));
      }
      if (area.width() < 30) continue;
      QString label = label_of(box.node).left(200);
      // In a small box, namespaces would crowd out the name.
      if (const qsizetype scope = std::max(label.lastIndexOf("::"), label.indexOf(": "));
          scope > 0 && fontMetrics().horizontalAdvance(label) > area.width() - 6)
        label.remove(0, scope + 2);
      painter.setPen(QColor(text_colour_on(fill)));
      painter.drawText(area.adjusted(4, 0, -2, 0), Qt::AlignVCenter | Qt::TextSingleLine,
                       fontMetrics().elidedText(label, Qt::ElideRight, qRound(area.width()) - 6));
    }
  }
}

void FlameGraph::resizeEvent(QResizeEvent* /*event*/) {
  lay_out();
}

void FlameGraph::mousePressEvent(QMouseEvent* event) {
  const std::optional<CallTree::Index> node = node_at(event->position());
  if (!node || event->button() != Qt::LeftButton) return;
  if (*node == CallTree::kRoot) return mouseDoubleClickEvent(event);
  mark(*node);
  emit node_chosen(*node);
}

void FlameGraph::mouseDoubleClickEvent(QMouseEvent* event) {
  zoomed_ = node_at(event->position()).value_or(CallTree::kRoot);
  lay_out();
}

bool FlameGraph::viewportEvent(QEvent* event) {
  if (event->type() != QEvent::ToolTip) return QAbstractScrollArea::viewportEvent(event);
  const auto* help = static_cast<QHelpEvent*>(event);
  QString text;
  if (const std::optional<CallTree::Index> node = node_at(help->pos()); node > CallTree::kRoot) {
    text = label_of(*node);
    for (const auto& [heading, value] : call_tree_columns(*tree_)) {
      if (!heading.is_text())
        text += qt("\n" + heading.title + ": " + format_cell(value(*node), heading.unit));
    }
  }
  QToolTip::showText(help->globalPos(), text.isEmpty() ? text : plain_tooltip(text), this);
  return true;
}

}  // namespace warpsight
