#include "views/common/drawing_view.h"

#include <QHelpEvent>
#include <QPainter>
#include <QToolTip>
#include <array>

#include "storage/model/ids.h"
#include "views/common/qt_text.h"
#include "views/common/theme.h"

namespace warpsight {
namespace {

QColor colour_of(Ink ink, double opacity = 1) {
  const Theme& of = theme();
  const std::array<QRgb, kInkCount> colours = {
      of.text, of.quiet, of.line, of.panel, of.warning_fill, of.faster, of.slower, of.gpu, of.host};
  return QColor::fromRgba(with_alpha(colours[index_of(ink)], qRound(opacity * 255)));
}

QRectF rect_of(const Drawing::Box& box) {
  return {box.x, box.y, box.width, box.height};
}

QRectF rect_of(const Drawing::Label& label) {
  return {label.x, label.middle - 10, label.width, 20};
}

}  // namespace

DrawingView::DrawingView(Source source, bool takes_its_height)
    : source_(std::move(source)), takes_its_height_(takes_its_height) {
  setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Expanding);
  redraw();
}

void DrawingView::redraw() {
  drawing_ = source_(width(), height());
  if (takes_its_height_) setFixedHeight(qRound(drawing_.height));
  update();
}

void DrawingView::resizeEvent(QResizeEvent* /*event*/) {
  redraw();
}

bool DrawingView::event(QEvent* event) {
  if (event->type() != QEvent::ToolTip) return QWidget::event(event);
  const auto* help = static_cast<QHelpEvent*>(event);
  std::string_view tip;
  for (const Drawing::Label& label : drawing_.labels) {
    if (rect_of(label).contains(help->pos())) tip = label.text;
  }
  for (const Drawing::Box& box : drawing_.boxes) {
    if (!box.tip.empty() && rect_of(box).contains(help->pos())) tip = box.tip;
  }
  QToolTip::showText(help->globalPos(), tip.empty() ? QString() : plain_tooltip(qt(tip)), this);
  return true;
}

// Ribbons are left out: the window has them in its timelines.
void DrawingView::paintEvent(QPaintEvent* /*event*/) {
  constexpr std::array kAlignments = {Qt::AlignLeft, Qt::AlignHCenter, Qt::AlignRight};
  QPainter painter(this);
  for (const Drawing::Box& box : drawing_.boxes)
    painter.fillRect(rect_of(box), colour_of(box.ink, box.opacity));
  QFont letters = font();
  for (const Drawing::Label& label : drawing_.labels) {
    letters.setPixelSize(qRound(label.size));
    letters.setBold(label.is_bold);
    painter.setFont(letters);
    painter.setPen(colour_of(label.ink));
    painter.drawText(rect_of(label),
                     static_cast<int>(kAlignments[index_of(label.align)] | Qt::AlignVCenter),
                     painter.fontMetrics().elidedText(one_line(label.text), Qt::ElideMiddle,
                                                      qRound(label.width)));
  }
}

}  // namespace warpsight
