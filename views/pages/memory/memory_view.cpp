#include "views/pages/memory/memory_view.h"

#include <QHelpEvent>
#include <QPainter>
#include <QToolTip>
#include <algorithm>
#include <cmath>
#include <cstring>

#include "base/units.h"
#include "views/common/qt_text.h"
#include "views/common/theme.h"

namespace warpsight {

MemoryView::MemoryView() : DrawingView([](double, double) { return Drawing(); }, false) {
  set_source([this](double width, double height) { return draw(width, height); });
  setAccessibleName(tr("Memory over time"));
  setFocusPolicy(Qt::StrongFocus);
}

Drawing MemoryView::draw(double width, double height) {
  if (!bands_) return {};
  view_.paints_bands = true;
  chart_ = memory_chart(*bands_, profile_->steps, view_, width, height);
  return std::move(chart_.drawing);
}

void MemoryView::show_bands(std::shared_ptr<const MemoryProfile> profile,
                            std::shared_ptr<const MemoryBands> bands) {
  if (bands && (!bands_ || &bands_->pool() != &bands->pool())) view_ = {bands->pool().span};
  view_.band.reset();
  bands_ = std::move(bands);
  profile_ = std::move(profile);
  redraw();
}

void MemoryView::mark(Nanos moment, std::optional<std::size_t> band) {
  const bool has_left_view =
      view_.moment != moment && (moment < view_.time.begin || moment > view_.time.end);
  view_.moment = moment;
  view_.band = band;
  const Nanos begin = has_left_view ? moment - view_.time.length() / 2 : view_.time.begin;
  show_time({begin, begin + view_.time.length()});
}

void MemoryView::show_time(Interval time) {
  if (!bands_) return;
  constexpr Nanos kShortest = 1000;
  const Interval span = bands_->pool().span;
  const Nanos length = std::min(std::max(time.length(), kShortest), span.length());
  const Nanos begin = std::clamp(time.begin, span.begin, span.end - length);
  view_.time = {begin, begin + length};
  redraw();
}

void MemoryView::zoom(double factor, Nanos around) {
  const auto scaled = [&](Nanos end) {
    const Interval span = bands_->pool().span;
    const auto most = static_cast<double>(span.length());
    return around +
           std::llround(std::clamp(static_cast<double>(end - around) * factor, -most, most));
  };
  show_time({scaled(view_.time.begin), scaled(view_.time.end)});
}

void MemoryView::pan(Interval from, double pixels) {
  const Nanos by = std::llround(static_cast<double>(from.length()) * pixels / chart_.plot.width());
  show_time({from.begin + by, from.end + by});
}

QString MemoryView::tip_at(QPointF point) const {
  if (!bands_ || point.x() < chart_.plot.left || point.y() > chart_.plot.bottom) return {};
  const MemoryBands::State state = bands_->highest_in(chart_.column_at(point.x()));
  QString tip = qt(describe_moment(*profile_, state.time)) + "\n" +
                tr("%1 allocated").arg(qt(format_bytes(state.total)));
  if (const auto reserved = bands_->pool().reserved_at(state.time))
    tip += tr(", %1 reserved").arg(qt(format_bytes(*reserved)));
  if (const std::optional<std::size_t> band = chart_.band_at(state, point.y()))
    tip += "\n" + one_line(bands_->bands()[*band].name + ": " + format_bytes(state.bytes[*band]));
  return plain_tooltip(tip);
}

bool MemoryView::event(QEvent* event) {
  // The timeline's menu has the same letters.
  if (event->type() == QEvent::ShortcutOverride) {
    const auto* key = static_cast<QKeyEvent*>(event);
    constexpr std::array kOwn = {Qt::Key_W,    Qt::Key_S,    Qt::Key_A,    Qt::Key_D,
                                 Qt::Key_Home, Qt::Key_Left, Qt::Key_Right};
    if (key->modifiers() == Qt::NoModifier && std::ranges::count(kOwn, key->key()) > 0) {
      event->accept();
      return true;
    }
  }
  if (event->type() != QEvent::ToolTip) return DrawingView::event(event);
  const auto* help = static_cast<QHelpEvent*>(event);
  const QString tip = tip_at(help->pos());
  if (tip.isEmpty()) return DrawingView::event(event);
  QToolTip::showText(help->globalPos(), tip, this);
  return true;
}

void MemoryView::wheelEvent(QWheelEvent* event) {
  if (!bands_) return;
  const QPoint turn = event->angleDelta();
  if (std::abs(turn.x()) > std::abs(turn.y())) return pan(view_.time, -turn.x());
  zoom(std::pow(0.8, turn.y() / 120.0), chart_.column_at(event->position().x()).begin);
}

void MemoryView::mousePressEvent(QMouseEvent* event) {
  if (bands_ && event->button() == Qt::LeftButton) drag_ = Drag{event->position().x(), view_.time};
}

void MemoryView::mouseMoveEvent(QMouseEvent* event) {
  if (!drag_) return;
  const double moved = drag_->x - event->position().x();
  drag_->has_moved = drag_->has_moved || std::abs(moved) > 4;
  if (drag_->has_moved) pan(drag_->time, moved);
}

void MemoryView::mouseReleaseEvent(QMouseEvent* event) {
  const std::optional<Drag> drag = std::exchange(drag_, std::nullopt);
  const QPointF point = event->position();
  if (!bands_ || !drag || drag->has_moved || point.y() > chart_.plot.bottom) return;
  const MemoryBands::State state = bands_->highest_in(chart_.column_at(point.x()));
  emit moment_chosen(state.time, chart_.band_at(state, point.y()));
}

void MemoryView::keyPressEvent(QKeyEvent* event) {
  if (!bands_ || event->modifiers().testFlag(Qt::ControlModifier)) return event->ignore();
  const Interval time = view_.time;
  const Nanos middle = time.begin + time.length() / 2;
  const Nanos moment = std::clamp(view_.moment.value_or(middle), time.begin, time.end);
  const Nanos stride = std::max<Nanos>(time.length() / 100, 1);
  const Interval span = bands_->pool().span;
  switch (event->key()) {
    case Qt::Key_W:
      return zoom(0.8, moment);
    case Qt::Key_S:
      return zoom(1.25, moment);
    case Qt::Key_A:
      return pan(time, -80);
    case Qt::Key_D:
      return pan(time, 80);
    case Qt::Key_Home:
      return show_time(span);
    case Qt::Key_Left:
      emit moment_chosen(std::max(moment - stride, span.begin), view_.band);
      return;
    case Qt::Key_Right:
      emit moment_chosen(std::min(moment + stride, span.end), view_.band);
      return;
    default:
      return event->ignore();
  }
}

// Line by line from the bottom, as the pixels lie in memory.
void MemoryView::paint_bands() {
  constexpr std::size_t kSky = MemoryBands::kMostBands;
  std::array<QRgb, kSky + 1> colours{};
  for (std::size_t band = 0; band < kSky; ++band)
    colours[band] =
        qPremultiply(with_alpha(band_colour(*bands_, band), qRound(255 * view_.opacity_of(band))));
  const std::size_t width = chart_.columns.size();
  const QSize size(static_cast<int>(width), static_cast<int>(chart_.plot.bottom));
  if (image_.size() != size) image_ = QImage(size, QImage::Format_ARGB32_Premultiplied);
  if (image_.isNull()) return;
  std::vector<std::size_t> bands(width);
  std::vector<QRgb> line(width);
  std::vector<int> ends(width, size.height());  // Above which each column changes its colour.
  for (int y = size.height() - 1; y >= 0; --y) {
    for (std::size_t x = 0; x < width; ++x) {
      if (y >= ends[x]) continue;
      std::size_t& band = bands[x];
      while (band < kSky && y < chart_.columns[x][band]) ++band;
      ends[x] = band < kSky ? static_cast<int>(chart_.columns[x][band]) : 0;
      line[x] = colours[band];
    }
    std::memcpy(image_.scanLine(y), line.data(), width * sizeof(QRgb));
  }
  QPainter(this).drawImage(QPointF(chart_.plot.left, 0), image_);
}

void MemoryView::paintEvent(QPaintEvent* event) {
  if (bands_) paint_bands();
  DrawingView::paintEvent(event);
  if (!hasFocus()) return;
  QPainter painter(this);
  painter.setPen(QColor::fromRgba(theme().accent));
  painter.drawRect(rect().adjusted(0, 0, -1, -1));
}

}  // namespace warpsight
