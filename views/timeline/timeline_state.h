#pragma once

#include <QRectF>
#include <optional>
#include <span>
#include <vector>

#include "views/timeline/rows.h"

namespace warpsight {

// The part of a collective's kernel in which its rank waited for another.
struct Wait {
  Interval span;
  EventId kernel = kNoEvent;
};

// One of the runs on a timeline.
struct Pane {
  ScenePtr scene;
  Nanos offset = 0;                      // The run's time that stands at the ruler's zero.
  std::vector<std::size_t> highlighted;  // Sorted positions in the scene's lanes.
  std::vector<Wait> waits;               // In time order.
};

struct Pick {
  std::size_t pane = 0;
  EventId event = kNoEvent;

  bool operator==(const Pick&) const = default;
};

// Joins a span of the first pane to one of the second.
struct Ribbon {
  Interval before;
  Interval after;
};

// All that a frame depends on, with the mapping between times and pixels.
struct TimelineState {
  static constexpr double kGutter = 190;  // The width of the track names.
  static constexpr double kRulerHeight = 24;

  std::vector<Pane> panes;
  std::vector<Row> rows;
  QSizeF size;
  double pixel_ratio = 1;
  double scroll = 0;
  // The visible time, on the ruler.
  double begin = 0;
  double span = 1;

  std::optional<Pick> selected;
  std::vector<Flow> arrows;  // In the selected event's pane.
  std::optional<Interval> range;
  std::optional<Interval> marked;  // A gap or a step, on the ruler. It limits no table.
  std::vector<Ribbon> ribbons;
  bool dims_others = false;  // Fades the events that are not highlighted.

  double strip_height() const { return panes.size() == 1 ? 42 : 0; }
  double header_height() const { return strip_height() + kRulerHeight; }
  QRectF tracks_area() const {
    return {kGutter, header_height(), std::max(1.0, size.width() - kGutter),
            std::max(0.0, size.height() - header_height())};
  }

  double nanos_per_pixel() const { return span / tracks_area().width(); }
  double x_of(double time) const { return kGutter + (time - begin) / nanos_per_pixel(); }
  double x_of(const Pane& pane, Nanos time) const {
    return x_of(static_cast<double>(time - pane.offset));
  }
  double time_at(double x) const { return begin + (x - kGutter) * nanos_per_pixel(); }
  Nanos time_at(const Pane& pane, double x) const;
  double y_of(const Row& row) const { return header_height() + row.top - scroll; }

  // All the time there is, on the ruler.
  Interval extent() const;
  // Shows as nearly as possible this stretch of time.
  void show_time(double new_begin, double new_span);

  std::span<const Row> visible_rows() const;
  std::optional<std::size_t> row_at(double y) const;
  std::optional<std::size_t> row_of(Pick pick) const;
  // Where an event is drawn. One in a closed row or group is put at that row's edge.
  std::optional<QRectF> rect_of(Pick pick) const;
  // The event under a point, or the longest within a few pixels of it.
  std::optional<Pick> pick_at(QPointF point) const;
};

}  // namespace warpsight
