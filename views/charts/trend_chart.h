#pragma once

#include <QWidget>
#include <span>
#include <vector>

#include "storage/model/timeline.h"

namespace warpsight {

// Events as points of start and duration. Of those that would cover each other, the longest is
// kept.
struct Trend {
  struct Point {
    QPointF place;  // From 0 to 1 each way; the duration's scale is logarithmic.
    EventId event = kNoEvent;
    Interval time;
  };

  Nanos wall = 0;
  Nanos shortest = 0;
  Nanos longest = 0;
  std::vector<Point> points;
};

Trend trend_of(const Timeline& timeline, std::span<const EventId> events);

// Duration over the time of the run. A click chooses the nearest event.
class TrendChart : public QWidget {
  Q_OBJECT

 public:
  TrendChart();

  void show_trend(Trend trend, QRgb colour);

 signals:
  void event_chosen(warpsight::EventId event);

 protected:
  void paintEvent(QPaintEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  bool event(QEvent* event) override;

 private:
  QRectF plot() const;
  const Trend::Point* point_near(QPointF place) const;

  Trend trend_;
  QRgb colour_ = 0;
};

}  // namespace warpsight
