#include "views/timeline/tooltip.h"

#include <cmath>

#include "base/units.h"
#include "storage/model/replay.h"
#include "views/common/qt_text.h"

namespace warpsight {
namespace {

QString moment(const TimelineState& state, Nanos on_ruler) {
  // At least to the microsecond, as in the details.
  return qt(
      format_time(on_ruler, std::clamp<Nanos>(std::llround(state.nanos_per_pixel()), 1, 1000)));
}

QString of_event(const TimelineState& state, const Hit& hit) {
  const Pane& pane = state.panes[hit.pick.pane];
  const Scene& scene = *pane.scene;
  const Timeline& timeline = scene.timeline();
  const EventId event = hit.pick.event;
  if (hit.look != nullptr) {
    return one_line(hit.look->full_name) + "\n" + qt(format_duration(hit.time.length())) +
           " on the GPU, from its first work to its last · at " +
           moment(state, hit.time.begin - pane.offset);
  }
  const QString length =
      timeline.has_flag(event, kInstant) ? "instant" : qt(format_duration(hit.time.length()));
  QString text = one_line(scene.label(event)) + "\n" + length + " · " +
                 one_line(scene.class_of(event)) + " · at " +
                 moment(state, hit.time.begin - pane.offset);
  if (timeline.has_flag(event, kUnclosed)) text += "\nIt had not ended when the recording did";
  if (hit.is_projected) {
    return text + "\nOn the GPU, from its first work to its last\n" +
           qt(format_duration(timeline.duration(event))) + " on the host";
  }
  if (const EventId launch = timeline.parent(event);
      launch != kNoEvent && is_gpu_work(timeline.kind(event))) {
    const EventId caller = is_replayed(timeline, launch) ? launch : timeline.parent(launch);
    return text + "\nLaunched by " + one_line(scene.label(caller == kNoEvent ? launch : caller));
  }
  if (const std::int64_t count = std::ssize(scene.work_of(event)); count > 0 && !scene.is_sketch())
    text += "\nLaunches " + qt(format_count(count, "piece")) + " of GPU work: G goes there";
  return text;
}

QString of_header(const TimelineState& state, QPointF point) {
  if (const PaneMark* placed = state.mark_at(point)) {
    const Interval time = state.on_ruler(*placed);
    return (placed->mark.note.empty() ? QString("A mark") : one_line(placed->mark.note)) + "\n" +
           (time.length() > 0 ? qt(format_duration(time.length())) + " · " : QString()) + "at " +
           moment(state, time.begin) +
           (state.shows_sketch() ? "" : "\nDouble-click to edit the note");
  }
  if (point.y() >= state.strip_height())
    return point.x() < TimelineState::kGutter
               ? QString()
               : moment(state, std::llround(state.time_at(point.x())));
  const QString how = one_line(state.panes[state.main_pane].steps().how);
  const Step* step = state.step_at(point);
  if (step == nullptr) return how.isEmpty() ? "Drag to zoom" : "Steps: " + how;
  return QString("Step %1 · %2%3\n")
             .arg(step->number)
             .arg(qt(format_duration(step->time())),
                  step->is_steady() ? "" : " · " + qt(state_name(step->state))) +
         (how.isEmpty() ? how : "Steps: " + how + "\n") + "Double-click to select it, drag to zoom";
}

}  // namespace

QString tooltip_at(const TimelineState& state, QPointF point) {
  if (state.panes.empty()) return {};
  if (point.y() < state.header_height()) return of_header(state, point);
  if (const std::optional<Hit> hit = state.hit_at(point)) return of_event(state, *hit);
  if (const std::optional<SampledCall> call = state.sampled_call_at(point)) {
    return one_line(call->label) + "\nAbout " + qt(format_duration(call->time.length())) +
           " · from samples · at " +
           moment(state, call->time.begin - state.panes[call->pane].offset) +
           "\nClick for its lines and its stack";
  }
  const auto index = state.row_at(point.y());
  if (!index) return {};
  const Row& row = state.rows[*index];
  if (point.x() < TimelineState::kGutter) {
    const bool can_move = !state.stack.is_pair;
    return (row.name + " " + row.note).trimmed() +
           (row.can_toggle ? row.is_expanded() ? "\nClick to collapse" : "\nClick to expand" : "") +
           (!can_move        ? ""
            : row.is_group() ? "\nDrag to move"
                             : "\nDrag to move, ☆ to pin");
  }
  const Pane& pane = state.panes[row.pane];
  const Interval pixel{state.time_at(pane, point.x()), state.time_at(pane, point.x() + 1) + 1};
  return row.is_group() ? QString() : row.kind->tooltip(row, pixel);
}

}  // namespace warpsight
