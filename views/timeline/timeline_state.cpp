#include "views/timeline/timeline_state.h"

#include <algorithm>
#include <cmath>

namespace warpsight {

Nanos TimelineState::time_at(const Pane& pane, double x) const {
  return static_cast<Nanos>(std::floor(time_at(x))) + pane.offset;
}

Interval TimelineState::extent() const {
  Interval all{0, 1};
  for (const Pane& pane : panes) {
    all = {std::min(all.begin, -pane.offset),
           std::max(all.end, pane.scene->timeline().wall - pane.offset)};
  }
  return all;
}

void TimelineState::show_time(double new_begin, double new_span) {
  const Interval all = extent();
  const auto length = static_cast<double>(all.length());
  // A double runs out of digits for single nanoseconds in a very long run.
  const double shortest = std::min(length, std::max(20.0, length * 1e-12));
  span = std::clamp(new_span, shortest, length);
  begin = std::max(static_cast<double>(all.begin),
                   std::min(new_begin, static_cast<double>(all.end) - span));
}

std::span<const Row> TimelineState::visible_rows() const {
  const auto first = std::ranges::partition_point(
      rows, [this](const Row& row) { return row.top + row.height <= scroll; });
  const auto last = std::partition_point(
      first, rows.end(), [this](const Row& row) { return y_of(row) < size.height(); });
  return {first, last};
}

std::optional<std::size_t> TimelineState::row_at(double y) const {
  const auto found = std::ranges::partition_point(
      rows, [&](const Row& row) { return y_of(row) + row.height <= y; });
  if (y < header_height() || found == rows.end()) return std::nullopt;
  return static_cast<std::size_t>(found - rows.begin());
}

std::optional<std::size_t> TimelineState::row_of(Pick pick) const {
  const TrackId track = panes[pick.pane].scene->timeline().track_of(pick.event);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (rows[i].type == Row::Type::Track && rows[i].pane == pick.pane && rows[i].track() == track)
      return i;
  }
  return std::nullopt;
}

std::optional<QRectF> TimelineState::rect_of(Pick pick) const {
  const auto index = row_of(pick);
  if (!index) return std::nullopt;
  const Row& row = rows[*index];
  const Pane& pane = panes[pick.pane];
  const Interval time = pane.scene->timeline().interval(pick.event);
  // Painters lose precision far off the screen.
  const auto x = [&](Nanos at) { return std::clamp(x_of(pane, at), -1e5, 1e5); };
  const double width = std::max(1.0, x(time.end) - x(time.begin));
  const std::size_t depth = pane.scene->lanes().depth_of(pick.event);
  if (row.height == 0 || depth >= row.shown_lanes())
    return QRectF(x(time.begin), y_of(row) + row.height - 2, width, 2);
  return QRectF(x(time.begin),
                y_of(row) + Row::kPadding + static_cast<double>(depth) * Row::kLaneHeight, width,
                Row::kLaneHeight - 1);
}

std::optional<Pick> TimelineState::pick_at(QPointF point) const {
  const auto index = row_at(point.y());
  if (point.x() < kGutter || !index || rows[*index].type != Row::Type::Track) return std::nullopt;
  const Row& row = rows[*index];
  const auto depth = static_cast<std::size_t>(std::max(0.0, point.y() - y_of(row) - Row::kPadding) /
                                              Row::kLaneHeight);
  if (depth >= row.shown_lanes()) return std::nullopt;
  const Pane& pane = panes[row.pane];
  const Lanes& lanes = pane.scene->lanes();
  for (const double reach : {0.5, 3.0}) {
    const Interval near{time_at(pane, point.x() - reach), time_at(pane, point.x() + reach) + 1};
    const Lanes::Stretch found = lanes.touching(lanes.lane(row.track(), depth), near);
    if (!found.empty()) return Pick{row.pane, lanes.digest(found).longest};
  }
  return std::nullopt;
}

}  // namespace warpsight
