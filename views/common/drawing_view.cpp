#include "views/common/drawing_view.h"

#include <QHelpEvent>
#include <QPainter>
#include <QToolTip>
#include <algorithm>
#include <cmath>
#include <vector>

#include "analysis/names/shorten.h"
#include "views/common/qt_text.h"
#include "views/common/theme.h"

namespace warpsight {
namespace {

QColor themed(Paint paint, double opacity = 1) {
  const Colour colour = colour_in(theme(), paint);
  return QColor::fromRgba(with_alpha(colour, qRound(opacity * qAlpha(colour))));
}

QRectF area_of(const Drawing::Box& box) {
  return {box.x, box.y, box.width, box.height};
}

QRectF area_of(const Drawing::Label& label) {
  return {label.x, label.middle - label.size * 0.75, label.width, label.size * 1.5};
}

void paint_shape(QPainter& painter, const Drawing::Box& box) {
  painter.setRenderHint(QPainter::Antialiasing, box.radius > 0);
  if (box.radius == 0) return painter.fillRect(area_of(box), themed(box.paint, box.opacity));
  painter.setBrush(themed(box.paint, box.opacity));
  painter.drawRoundedRect(area_of(box), box.radius, box.radius);
}

void paint_shape(QPainter& painter, const Drawing::Path& path) {
  QPolygonF points;
  for (const auto& [x, y] : path.points) points << QPointF(x, y);
  const QColor colour = themed(path.paint, path.opacity);
  painter.setRenderHint(QPainter::Antialiasing);
  painter.setPen(path.width > 0 ? QPen(colour, path.width) : QPen(Qt::NoPen));
  painter.setBrush(colour);
  path.width > 0 ? painter.drawPolyline(points) : painter.drawPolygon(points);
}

void paint_shape(QPainter& painter, const Drawing::Label& label) {
  QFont letters = painter.font();
  letters.setPixelSize(qRound(label.size));
  letters.setBold(label.face == Face::Bold);
  painter.setFont(letters);
  const QFontMetricsF metrics(letters);
  const auto measure = [&metrics](std::string_view text) {
    return metrics.horizontalAdvance(qt(text));
  };
  const std::string shown = shorten(one_line(label.text).toStdString(), label.width, measure);
  painter.setPen(themed(label.paint));
  painter.drawText(QPointF(label.start(measure(shown)), std::round(label.baseline())), qt(shown));
}

}  // namespace

DrawingView::DrawingView(Source source, bool takes_its_height)
    : source_(std::move(source)), takes_its_height_(takes_its_height) {
  setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Expanding);
  redraw();
}

void DrawingView::redraw() {
  drawing_ = source_(width(), height());
  if (takes_its_height_) setFixedHeight(qRound(std::min<double>(drawing_.height, QWIDGETSIZE_MAX)));
  update();
}

void DrawingView::on_choice(std::function<void(std::size_t)> choose, Tips tips) {
  choose_ = std::move(choose);
  tips_ = std::move(tips);
  setCursor(Qt::PointingHandCursor);
  setFocusPolicy(Qt::TabFocus);
}

void DrawingView::outline(std::optional<std::size_t> id) {
  outlined_ = id;
  update();
}

std::optional<QRectF> DrawingView::rect_of(std::size_t id) const {
  const Drawing::Box* box = drawing_.box_with(id);
  return box == nullptr ? std::nullopt : std::optional(area_of(*box));
}

void DrawingView::resizeEvent(QResizeEvent* event) {
  if (!takes_its_height_ || event->size().width() != event->oldSize().width()) redraw();
}

std::string DrawingView::tip_at(QPointF point) const {
  if (const Drawing::Box* box = drawing_.box_near({point.x(), point.y()}))
    return tips_ ? tips_(*box) : box->tip;
  std::string_view tip;
  for (const Drawing::Label& label : drawing_.labels) {
    if (area_of(label).contains(point)) tip = label.text;
  }
  for (const Drawing::Box& box : drawing_.boxes) {
    if (!box.tip.empty() && area_of(box).contains(point)) tip = box.tip;
  }
  return std::string(tip);
}

bool DrawingView::event(QEvent* event) {
  if (event->type() != QEvent::ToolTip) return QWidget::event(event);
  const auto* help = static_cast<QHelpEvent*>(event);
  const std::string tip = tip_at(help->pos());
  QToolTip::showText(help->globalPos(), tip.empty() ? QString() : plain_tooltip(qt(tip)), this);
  return true;
}

void DrawingView::paintEvent(QPaintEvent* event) {
  QPainter painter(this);
  painter.setPen(Qt::NoPen);
  // A chart that scrolls can be far taller than what is in view.
  const QRectF in_view = event->rect();
  for (const Drawing::Box& box : drawing_.boxes) {
    if (box.opacity > 0 && area_of(box).intersects(in_view)) paint_shape(painter, box);
  }
  for (const Drawing::Path& path : drawing_.paths) paint_shape(painter, path);
  for (const Drawing::Label& label : drawing_.labels) {
    if (area_of(label).intersects(in_view)) paint_shape(painter, label);
  }
  if (const std::optional<QRectF> area = outlined_ ? rect_of(*outlined_) : std::nullopt) {
    painter.setPen(QPen(themed(Ink::Text), 2));
    painter.setBrush(Qt::NoBrush);
    painter.drawRect(area->adjusted(1, 1, -1, -1));
  }
}

void DrawingView::mousePressEvent(QMouseEvent* event) {
  const Drawing::Box* box = drawing_.box_near({event->position().x(), event->position().y()});
  if (!choose_ || box == nullptr || event->button() != Qt::LeftButton) return event->ignore();
  choose_(*box->id);
}

void DrawingView::mouseDoubleClickEvent(QMouseEvent* event) {
  const Drawing::Box* box = drawing_.box_near({event->position().x(), event->position().y()});
  emit double_clicked(box == nullptr ? std::nullopt : box->id);
}

void DrawingView::move_outline(int by) {
  std::vector<std::size_t> ids;
  for (const Drawing::Box& box : drawing_.boxes) {
    if (box.id) ids.push_back(*box.id);
  }
  if (ids.empty()) return;
  std::ranges::sort(ids);
  ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
  const std::ptrdiff_t next =
      outlined_ ? std::ranges::lower_bound(ids, *outlined_) - ids.begin() + by : 0;
  outline(ids[static_cast<std::size_t>(std::clamp<std::ptrdiff_t>(next, 0, std::ssize(ids) - 1))]);
}

void DrawingView::keyPressEvent(QKeyEvent* event) {
  const int key = event->key();
  if (key == Qt::Key_Left || key == Qt::Key_Right)
    return move_outline(key == Qt::Key_Left ? -1 : 1);
  const bool is_enter = key == Qt::Key_Return || key == Qt::Key_Enter;
  if (!is_enter || !choose_ || !outlined_ || !rect_of(*outlined_))
    return QWidget::keyPressEvent(event);
  choose_(*outlined_);
}

void DrawingView::focusInEvent(QFocusEvent* event) {
  if (event->reason() == Qt::TabFocusReason || event->reason() == Qt::BacktabFocusReason)
    move_outline(0);
}

void DrawingView::focusOutEvent(QFocusEvent* /*event*/) {
  outline(std::nullopt);
}

}  // namespace warpsight
