#include "views/charts/trend_chart.h"

#include <QMouseEvent>
#include <QPainter>
#include <QToolTip>
#include <algorithm>
#include <cmath>

#include "analysis/index/histogram.h"
#include "analysis/kernels/event_facts.h"
#include "base/units.h"
#include "views/common/qt_text.h"
#include "views/common/theme.h"

namespace warpsight {
namespace {

constexpr std::size_t kColumns = 240;
constexpr std::size_t kRows = 48;

QPointF position_in(const QRectF& plot, const Trend::Point& point) {
  return {plot.left() + point.place.x() * plot.width(),
          plot.bottom() - point.place.y() * plot.height()};
}

}  // namespace

Trend trend_of(const Timeline& timeline, std::span<const EventId> events) {
  const Histogram rows = duration_histogram(timeline, events, kRows);
  Trend trend{timeline.wall, rows.shortest, rows.longest};
  const auto across = [&](EventId event) {
    return std::clamp(
        static_cast<double>(timeline.start(event)) / static_cast<double>(trend.wall + 1), 0.0,
        0.9999);
  };
  std::vector<EventId> cells(kColumns * kRows, kNoEvent);
  for (const EventId event : events) {
    EventId& kept = cells[static_cast<std::size_t>(across(event) * kColumns) * kRows +
                          rows.bin_of(timeline.duration(event))];
    if (kept == kNoEvent || timeline.duration(event) > timeline.duration(kept)) kept = event;
  }
  for (const EventId event : cells) {
    if (event == kNoEvent) continue;
    const double up =
        rows.shortest == rows.longest ? 0.5 : rows.position_of(timeline.duration(event));
    trend.points.push_back({{across(event), up}, event, timeline.interval(event)});
  }
  return trend;
}

TrendChart::TrendChart() {
  setCursor(Qt::PointingHandCursor);
  setAccessibleName(tr("Duration over time"));
}

void TrendChart::show_trend(Trend trend, QRgb colour) {
  trend_ = std::move(trend);
  colour_ = colour;
  update();
}

QRectF TrendChart::plot() const {
  return QRectF(rect()).adjusted(fontMetrics().horizontalAdvance("888.8 ms") + 10, 7, -4,
                                 -fontMetrics().height() - 9);
}

const Trend::Point* TrendChart::point_near(QPointF place) const {
  const auto nearest =
      std::ranges::min_element(trend_.points, {}, [&, area = plot()](const Trend::Point& point) {
        return QLineF(place, position_in(area, point)).length();
      });
  return nearest == trend_.points.end() ? nullptr : &*nearest;
}

void TrendChart::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  const QRectF area = plot();
  const QRectF frame = area.adjusted(-4, -7, 4, 6);
  painter.fillRect(QRectF(frame.left(), frame.bottom(), frame.width(), 1), QColor(theme().line));
  painter.fillRect(QRectF(frame.left(), frame.top(), 1, frame.height()), QColor(theme().line));
  painter.setPen(QColor(theme().quiet));
  const QRectF side(0, 0, frame.left() - 4, frame.bottom());
  const bool is_flat = trend_.shortest == trend_.longest;
  painter.drawText(side,
                   static_cast<int>(Qt::AlignRight | (is_flat ? Qt::AlignVCenter : Qt::AlignTop)),
                   qt(format_duration(trend_.longest)));
  if (!is_flat)
    painter.drawText(side, Qt::AlignRight | Qt::AlignBottom, qt(format_duration(trend_.shortest)));
  const QRectF below(frame.left(), 0, frame.width(), height());
  painter.drawText(below, Qt::AlignLeft | Qt::AlignBottom, tr("run start"));
  painter.drawText(below, Qt::AlignRight | Qt::AlignBottom, qt(format_duration(trend_.wall)));
  const double size = trend_.points.size() > 500 ? 2 : 4;
  for (const Trend::Point& point : trend_.points) {
    const QPoint middle = position_in(area, point).toPoint();
    painter.fillRect(QRectF(middle.x() - size / 2, middle.y() - size / 2, size, size),
                     QColor(colour_));
  }
}

void TrendChart::mousePressEvent(QMouseEvent* event) {
  const Trend::Point* point = point_near(event->position());
  if (point != nullptr && event->button() == Qt::LeftButton) emit event_chosen(point->event);
}

bool TrendChart::event(QEvent* event) {
  if (event->type() != QEvent::ToolTip) return QWidget::event(event);
  const auto* help = static_cast<QHelpEvent*>(event);
  if (const Trend::Point* point = point_near(help->pos())) {
    QToolTip::showText(help->globalPos(),
                       tr("%1 at %2\nClick to see it on the timeline.")
                           .arg(qt(format_duration(point->time.length())),
                                qt(format_time(point->time.begin, 1000))),
                       this);
  }
  return true;
}

}  // namespace warpsight
