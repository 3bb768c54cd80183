#include "views/timeline/timeline_state.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>

#include "views/common/qt_text.h"
#include "views/timeline/display_list.h"

namespace warpsight {
namespace {

constexpr std::size_t kNoRow = std::numeric_limits<std::size_t>::max();

double height_of(const Row& row) {
  return std::max(row.least_height,
                  static_cast<double>(row.shown_lanes()) * Row::kLaneHeight + 2 * Row::kPadding);
}

// `rows` are those that one GPU shows. Its dock reaches the stream with the most events, and more
// rows while it has under a third of the room. Beyond half of the room, the first rows give way.
TimelineState::Dock dock_of(const TimelineState& state, const std::vector<const Row*>& rows) {
  const double room = state.tracks_area().height() - state.stack.pinned_height;
  const auto end_of = [](const Row* row) { return row->top + row->height; };
  const Row* busiest = *std::ranges::max_element(rows, {}, [&state](const Row* row) {
    const Timeline& timeline = state.panes[row->pane].scene->timeline();
    return row->has_role(TrackRole::Stream) ? timeline.tracks[row->subject].events.size() : 0;
  });
  TimelineState::Dock dock{state.rows[busiest->group].top, end_of(busiest), end_of(rows.back())};
  for (const Row* row : rows) {
    if (end_of(row) - dock.top <= room / 3) dock.bottom = std::max(dock.bottom, end_of(row));
    if (row->top <= busiest->top && busiest->top + Row::kPlainHeight - dock.top > room / 2)
      dock.top = row->top;
  }
  dock.bottom = std::min(dock.bottom, dock.top + std::floor(room / 2));
  return dock;
}

std::vector<TimelineState::Dock> docks_of(const TimelineState& state) {
  std::map<std::size_t, std::vector<const Row*>> rows_by_gpu;
  for (const std::size_t index : state.stack.shown) {
    const Row& row = state.rows[index];
    if (!row.is_group() && row.pin == 0 && state.rows[row.group].on_gpu)
      rows_by_gpu[row.group].push_back(&row);
  }
  std::vector<TimelineState::Dock> docks;
  docks.reserve(rows_by_gpu.size());
  for (const auto& [group, rows] : rows_by_gpu) docks.push_back(dock_of(state, rows));
  return docks;
}

// The row under a point, with the span there or the longest within a few pixels of it.
std::optional<std::pair<const Row*, EventId>> drawn_at(const TimelineState& state, QPointF point) {
  const auto index = state.row_at(point.y());
  if (point.x() < TimelineState::kGutter || !index) return std::nullopt;
  const Row& row = state.rows[*index];
  const auto depth = static_cast<std::size_t>(
      std::max(0.0, point.y() - state.y_of(row) - Row::kPadding) / Row::kLaneHeight);
  if (depth >= row.shown_lanes()) return std::nullopt;
  const Pane& pane = state.panes[row.pane];
  const Lanes& lanes = row.shown_events().lanes;
  const Lanes::Lane lane = lanes.lane(row.track(), depth);
  for (const double reach : {0.5, 3.0}) {
    const Lanes::Stretch found = lanes.touching(
        lane, {state.time_at(pane, point.x() - reach), state.time_at(pane, point.x() + reach) + 1});
    if (!found.empty()) return std::pair(&row, lanes.digest(lane, found).longest);
  }
  return std::nullopt;
}

}  // namespace

void TimelineState::restack() {
  stack = {};
  for (const Pane& pane : panes)
    stack.row_of_track.emplace_back(pane.scene->timeline().tracks.size(), kNoRow);
  const auto place = [this](std::size_t index, bool is_shown) {
    Row& row = rows[index];
    row.top = stack.height;
    row.height = is_shown ? height_of(row) : 0;
    stack.height += row.height;
    if (is_shown) stack.shown.push_back(index);
  };
  std::vector<std::size_t> pinned;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    Row& row = rows[i];
    row.group = row.is_group() || i == 0 ? i : rows[i - 1].group;
    if (row.pin > 0) pinned.push_back(i);
    if (row.is_track) stack.row_of_track[row.pane][row.subject] = i;
    stack.is_pair |= row.kind == &ribbon_track();
  }
  std::ranges::sort(pinned, {}, [this](std::size_t i) { return rows[i].pin; });
  for (const std::size_t i : pinned) place(i, true);
  if (stack.height <= tracks_area().height() * 2 / 3) stack.pinned_height = stack.height;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const Row& row = rows[i];
    if (row.pin == 0) place(i, !row.is_filtered_out && (row.is_group() || rows[row.group].is_open));
  }
  stack.docks = docks_of(*this);
  scroll_to(scroll);
}

// The GPU that docks is the first to reach below the middle of the view.
void TimelineState::scroll_to(double y) {
  scroll = y;
  const double room = tracks_area().height();
  const auto next = std::ranges::lower_bound(stack.docks, scroll + (stack.pinned_height + room) / 2,
                                             {}, &Dock::end_of_group);
  dock = next != stack.docks.end() && next->bottom > scroll + room ? *next : Dock();
}

bool TimelineState::hover() {
  const bool is_free = pointer && !panes.empty() && !is_dragging;
  const std::optional<Hit> hit = is_free ? hit_at(*pointer) : std::nullopt;
  const auto name = is_free && pointer->x() < kGutter ? row_at(pointer->y()) : std::nullopt;
  const bool has_changed = hit != hovered || name != hovered_name;
  hovered = hit;
  hovered_name = name;
  return has_changed;
}

QRectF TimelineState::area_of(Part part) const {
  QRectF area = tracks_area();
  const std::array edges = {area.top(), area.top() + stack.pinned_height,
                            area.bottom() - (dock.bottom - dock.top), area.bottom()};
  area.setTop(edges[static_cast<std::size_t>(part)]);
  area.setBottom(edges[static_cast<std::size_t>(part) + 1]);
  return area;
}

TimelineState::Part TimelineState::part_of(const Row& row) const {
  if (row.top < stack.pinned_height) return Part::Pinned;
  return row.top >= dock.top && row.top < dock.bottom ? Part::Docked : Part::Scrolling;
}

double TimelineState::scroll_of(Part part) const {
  if (part == Part::Docked) return dock.bottom - tracks_area().height();
  return part == Part::Pinned ? 0 : scroll;
}

Nanos TimelineState::time_at(const Pane& pane, double x) const {
  return static_cast<Nanos>(std::floor(time_at(x))) + pane.offset;
}

double TimelineState::strip_x_of(double time) const {
  const Interval all = extent();
  return kGutter + (time - static_cast<double>(all.begin)) / static_cast<double>(all.length()) *
                       tracks_area().width();
}

double TimelineState::strip_time_at(double x) const {
  const Interval all = extent();
  return static_cast<double>(all.begin) +
         std::clamp((x - kGutter) / tracks_area().width(), 0.0, 1.0) *
             static_cast<double>(all.length());
}

int TimelineState::bucket_shift(double pixels) const {
  return static_cast<int>(std::ceil(std::log2(std::clamp(nanos_per_pixel() * pixels, 1.0, 1e17))));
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

std::span<const std::size_t> TimelineState::visible_rows(Part part) const {
  const QRectF area = area_of(part).translated(0, scroll_of(part) - header_height());
  const auto first = std::ranges::partition_point(
      stack.shown, [&](std::size_t i) { return rows[i].top + rows[i].height <= area.top(); });
  return {first, std::partition_point(first, stack.shown.end(),
                                      [&](std::size_t i) { return rows[i].top < area.bottom(); })};
}

std::optional<std::size_t> TimelineState::row_at(double y) const {
  if (y < header_height()) return std::nullopt;
  const Part part = y < area_of(Part::Scrolling).top() ? Part::Pinned
                    : y < area_of(Part::Docked).top()  ? Part::Scrolling
                                                       : Part::Docked;
  for (const std::size_t i : visible_rows(part)) {
    if (y < y_of(rows[i]) + rows[i].height) return i;
  }
  return std::nullopt;
}

std::optional<std::size_t> TimelineState::row_of(Pick pick) const {
  return row_of(pick.pane, panes[pick.pane].scene->timeline().track_of(pick.event));
}

std::optional<std::size_t> TimelineState::row_of(std::size_t pane, TrackId track) const {
  const std::size_t row = stack.row_of_track[pane][index_of(track)];
  return row == kNoRow ? std::nullopt : std::optional(row);
}

QRectF TimelineState::rect_in(const Row& row, EventId drawn) const {
  const Pane& pane = panes[row.pane];
  const RowEvents& events = row.shown_events();
  const Interval time = events.times.interval(drawn);
  // Painters lose precision far off the screen.
  const auto x = [&](Nanos at) { return std::clamp(x_of(pane, at), -1e5, 1e5); };
  const double width = std::max(1.0, x(time.end) - x(time.begin));
  const std::size_t depth = events.lanes.depth_of(drawn);
  if (row.height == 0 || depth >= row.shown_lanes())
    return {x(time.begin), y_of(row) + row.height - 2, width, 2};
  return {x(time.begin), y_of(row) + Row::kPadding + static_cast<double>(depth) * Row::kLaneHeight,
          width, Row::kLaneHeight - 1};
}

std::optional<QRectF> TimelineState::rect_of(Pick pick) const {
  const auto index = row_of(pick);
  const EventId drawn = index ? rows[*index].shown_events().drawn_for(pick.event) : kNoEvent;
  return drawn == kNoEvent ? std::nullopt : std::optional(rect_in(rows[*index], drawn));
}

std::optional<Hit> TimelineState::hit_at(QPointF point) const {
  const auto found = drawn_at(*this, point);
  if (!found || found->first->has_samples) return std::nullopt;
  const auto [row, drawn] = *found;
  const RowEvents& events = row->shown_events();
  return Hit{{row->pane, events.source_of(drawn)},
             events.times.interval(drawn),
             rect_in(*row, drawn),
             !row->is_track,
             events.look_of ? &events.look_of(drawn) : nullptr};
}

std::optional<SampledCall> TimelineState::sampled_call_at(QPointF point) const {
  const auto found = drawn_at(*this, point);
  return found ? found->first->kind->sampled_call(*found->first, found->second) : std::nullopt;
}

std::optional<Pick> TimelineState::pick_at(QPointF point) const {
  const std::optional<Hit> hit = hit_at(point);
  return hit ? std::optional(hit->pick) : std::nullopt;
}

std::optional<Nanos> TimelineState::far_end_of_range(QPointF point) const {
  if (!range || point.y() < strip_height() || point.x() < kGutter) return std::nullopt;
  const auto is_at = [&](Nanos time) {
    return std::abs(x_of(static_cast<double>(time)) - point.x()) <= kSlack;
  };
  if (is_at(range->end)) return range->begin;
  if (is_at(range->begin)) return range->end;
  return std::nullopt;
}

const Step* TimelineState::step_at(QPointF point) const {
  if (point.x() < kGutter || point.y() >= strip_height()) return nullptr;
  const Pane& pane = panes[main_pane];
  const Nanos time = std::llround(strip_time_at(point.x())) + pane.offset;
  const auto next = std::ranges::partition_point(
      pane.steps().all, [time](const Step& step) { return step.window.begin <= time; });
  return next != pane.steps().all.begin() && (next - 1)->window.contains(time) ? &*(next - 1)
                                                                               : nullptr;
}

std::vector<TimelineState::Flag> TimelineState::flags() const {
  constexpr double kNarrowest = 9;
  constexpr double kLongestNote = 320;
  std::vector<Flag> found;
  for (std::size_t i = 0; i < marks.size(); ++i) {
    const Interval time = on_ruler(marks[i]);
    const double left = std::round(std::max(kGutter, x_of(static_cast<double>(time.begin))));
    const double right = std::min(size.width(), x_of(static_cast<double>(time.end)));
    if (left > size.width()) break;
    if (right < kGutter || (!found.empty() && left < found.back().rect.left() + 3)) continue;
    const double note = text_width(one_line(marks[i].mark.note), TextStyle::Small);
    if (!found.empty()) found.back().rect.setRight(std::min(found.back().rect.right(), left - 1));
    const double width = std::max(right - left, std::min(note, kLongestNote) + kNarrowest);
    found.push_back({i, {left, ruler_bottom() + 2, width, kMarksHeight - 4}});
  }
  return found;
}

const PaneMark* TimelineState::mark_at(QPointF point) const {
  if (point.y() < ruler_bottom() || point.y() >= header_height()) return nullptr;
  for (const Flag& flag : flags()) {
    if (flag.rect.adjusted(-1, -2, 1, 2).contains(point)) return &marks[flag.mark];
  }
  return nullptr;
}

}  // namespace warpsight
