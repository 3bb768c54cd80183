// What TimelineView has selected, and the ways from one selection to the next.

#include <QScrollBar>
#include <QTimer>
#include <algorithm>

#include "views/timeline/timeline_view.h"

namespace warpsight {
namespace {

// More arrows than this hide the events.
constexpr std::size_t kMostArrows = 200;

std::vector<Flow> arrows_at(const Scene& scene, EventId event) {
  const Timeline& timeline = scene.timeline();
  std::vector<Flow> arrows = scene.flows_at(event);
  const EventId parent = timeline.parent(event);
  if (is_gpu_work(timeline.kind(event)) && parent != kNoEvent) arrows.push_back({parent, event});
  const std::span<const EventId> work = scene.work_of(event);
  const std::size_t stride = work.size() / kMostArrows + 1;
  for (std::size_t i = 0; i < work.size(); i += stride)
    arrows.push_back({timeline.parent(work[i]), work[i]});
  arrows.resize(std::min(arrows.size(), kMostArrows));
  return arrows;
}

std::vector<EventId> spans_for(const Scene& scene, EventId event) {
  std::vector<EventId> spans;
  if (scene.timeline().kind(event) != Kind::Range) return spans;
  const std::vector<EventId>& ranges = scene.projection().ranges;
  for (std::size_t i = 0; i < ranges.size(); ++i) {
    if (ranges[i] == event) spans.push_back(id_at<EventId>(i));
  }
  return spans;
}

std::optional<Pick> first_in_view(const TimelineState& state) {
  for (const auto part : {TimelineState::Part::Pinned, TimelineState::Part::Scrolling}) {
    for (const std::size_t index : state.visible_rows(part)) {
      const Row& row = state.rows[index];
      if (row.type != Row::Type::Track || row.lanes == 0) continue;
      const Pane& pane = state.panes[row.pane];
      const Lanes& lanes = pane.scene->lanes();
      const Lanes::Stretch found = lanes.touching(
          lanes.lane(row.track(), 0),
          {state.time_at(pane, TimelineState::kGutter), state.time_at(pane, state.size.width())});
      if (!found.empty()) return Pick{row.pane, lanes.at(found.first)};
    }
  }
  return std::nullopt;
}

}  // namespace

void TimelineView::select(std::optional<Pick> pick) {
  state_.selected = pick;
  state_.marked.reset();
  state_.arrows.clear();
  state_.projected.clear();
  if (pick) {
    state_.arrows = arrows_at(*state_.panes[pick->pane].scene, pick->event);
    state_.projected = spans_for(*state_.panes[pick->pane].scene, pick->event);
    state_.main_pane = pick->pane;
  }
  note_place();
  emit selection_changed();
}

void TimelineView::reveal(Pick pick) {
  scroll_to(pick);
  select(pick);
  const Pane& pane = state_.panes[pick.pane];
  const Interval time = pane.scene->timeline().interval(pick.event);
  const double left = state_.x_of(pane, time.begin);
  const double right = state_.x_of(pane, time.end);
  if (right - left < 3 && time.length() > 0) return frame(pane.on_ruler(time), 0.04);
  if (right <= TimelineState::kGutter || left >= state_.size.width())
    show_time(static_cast<double>(time.begin - pane.offset) - state_.span / 3, state_.span);
}

void TimelineView::scroll_to(Pick pick) {
  const auto index = state_.row_of(pick);
  if (!index) return;
  Row& row = state_.rows[*index];
  const bool is_too_deep =
      state_.panes[pick.pane].scene->lanes().depth_of(pick.event) >= row.shown_lanes();
  if (is_too_deep || row.height == 0) {
    if (is_too_deep) row.set_open(true);
    row.is_filtered_out = false;
    state_.rows[row.group].is_filtered_out = false;
    state_.rows[row.group].is_open |= row.pin == 0;
    rearrange();
  }
  if (row.top < state_.stack.pinned_height) return;
  const QRectF rect = state_.rect_of(pick)->adjusted(0, -Row::kPadding - 1, 0, Row::kPadding + 1);
  const double shift = std::min(rect.top() - state_.area_of(TimelineState::Part::Scrolling).top(),
                                std::max(0.0, rect.bottom() - height()));
  scroll_bar_->setValue(scroll_bar_->value() + static_cast<int>(shift));
}

void TimelineView::select_range(Interval time) {
  state_.range = Interval{time.begin, std::max(time.end, time.begin + 1)};
  note_place();
  emit range_changed();
}

void TimelineView::select_time_of_event() {
  if (!state_.selected) return;
  const Pane& pane = state_.panes[state_.selected->pane];
  select_range(pane.on_ruler(pane.scene->timeline().interval(state_.selected->event)));
}

void TimelineView::clear_range() {
  if (!state_.range) return;
  state_.range.reset();
  note_place();
  emit range_changed();
}

void TimelineView::mark_time(std::size_t pane, Interval time) {
  state_.marked = state_.panes[pane].on_ruler(time);
  note_place();
}

void TimelineView::select_neighbour(int direction) {
  if (!state_.selected) {
    if (const std::optional<Pick> first = first_in_view(state_)) reveal(*first);
    return;
  }
  const auto [pane, event] = *state_.selected;
  const Scene& scene = *state_.panes[pane].scene;
  if (scene.timeline().has_flag(event, kUntimed)) return;  // It is in no lane.
  const Lanes::Lane lane =
      scene.lanes().lane(scene.timeline().track_of(event), scene.lanes().depth_of(event));
  const Lanes::Position position = scene.lanes().position_of(event);
  if (direction < 0 ? position == lane.first : position + 1 == lane.last) return;
  reveal({pane, scene.lanes().at(direction < 0 ? position - 1 : position + 1)});
}

void TimelineView::select_relative(int direction) {
  if (!state_.selected) return;
  const auto [pane, event] = *state_.selected;
  const Timeline& timeline = state_.panes[pane].scene->timeline();
  if (direction < 0) {
    if (timeline.parent(event) != kNoEvent) reveal({pane, timeline.parent(event)});
    return;
  }
  const auto next = id_at<EventId>(index_of(event) + 1);
  if (index_of(next) < timeline.size() && timeline.parent(next) == event)
    return reveal({pane, next});
  const std::span<const EventId> work = state_.panes[pane].scene->work_of(event);
  if (!work.empty()) reveal({pane, work[0]});
}

void TimelineView::follow_arrow(int direction) {
  for (const Flow& arrow : state_.arrows) {
    if ((arrow.to == state_.selected->event) == (direction < 0))
      return reveal({state_.selected->pane, direction < 0 ? arrow.from : arrow.to});
  }
}

void TimelineView::select_step(int direction) {
  if (state_.panes.empty()) return;
  const Pane& pane = state_.panes[state_.main_pane];
  const Nanos from = state_.range ? state_.range->begin + pane.offset
                                  : state_.time_at(pane, TimelineState::kGutter) - 1;
  auto step = std::ranges::partition_point(pane.steps().all, [&](const Step& each) {
    return direction < 0 ? each.window.begin < from : each.window.begin <= from;
  });
  if (step == (direction < 0 ? pane.steps().all.begin() : pane.steps().all.end())) return;
  if (direction < 0) --step;
  select_range(pane.on_ruler(step->window));
  focus_selection();
}

// One action may change the selection several times, and must make one place in the history.
void TimelineView::note_place() {
  canvas_->update();
  if (std::exchange(notes_place_soon_, true)) return;
  QTimer::singleShot(0, this, [this] {
    notes_place_soon_ = false;
    if (drag_ != Drag::Range)
      history_.note({state_.selected, state_.range, state_.marked, state_.begin, state_.span});
  });
}

void TimelineView::go_through_history(int direction) {
  const std::optional<Place> place = history_.go(direction);
  if (!place) return;
  if (place->range != state_.range) place->range ? select_range(*place->range) : clear_range();
  if (place->selected) scroll_to(*place->selected);
  select(place->selected);
  state_.marked = place->marked;
  show_time(place->begin, place->span);
}

}  // namespace warpsight
