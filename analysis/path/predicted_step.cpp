// Draws a prediction: the events of one step, moved to when they would happen.

#include <algorithm>

#include "analysis/index/walks.h"
#include "analysis/path/what_if.h"
#include "base/statistics.h"
#include "storage/build/slice.h"

namespace warpsight {
namespace {

const Step* usual_step(const Steps& steps) {
  const Step* best = nullptr;
  for (const Step& step : steps.all) {
    if (step.is_steady() && (best == nullptr || std::abs(step.time() - *steps.mean) <
                                                    std::abs(best->time() - *steps.mean)))
      best = &step;
  }
  return best;
}

// When the moments of one run would come, on the job's clock.
class PredictedClock {
 public:
  PredictedClock(const Schedule& schedule, std::size_t run)
      : schedule_(schedule),
        graph_(schedule.graph()),
        run_(graph_.runs[run]),
        lanes_(run_.timeline().threads.size()) {
    for (const GraphLane& lane : graph_.lanes) {
      if (lane.run == run && lane.track != nullptr && lane.nodes.size() > 0)
        lanes_[index_of(lane.track->thread)] = &lane;
    }
  }

  // Empty if the event is on no lane, and so has no place in a prediction.
  std::optional<Interval> of(const Track& track, EventId event) const {
    const GraphLane* lane = lanes_[index_of(track.thread)];
    const Timeline& timeline = run_.timeline();
    if (lane == nullptr || (track.role > TrackRole::Python && track.role != TrackRole::Stream))
      return std::nullopt;
    if (lane->is_thread())
      return Interval{on_thread(*lane, timeline.start(event)),
                      on_thread(*lane, timeline.end(event))};
    const std::span<const GraphNode> nodes = nodes_of(*lane);
    const auto start = std::ranges::lower_bound(nodes, event, {}, &GraphNode::event);
    if (start == nodes.end() || start->event != event) return std::nullopt;
    return Interval{schedule_.time(id_of(*start)), schedule_.time(node_after(id_of(*start)))};
  }

 private:
  std::span<const GraphNode> nodes_of(const GraphLane& lane) const {
    return {graph_.nodes.begin() + lane.nodes.first, lane.nodes.size()};
  }
  NodeId id_of(const GraphNode& node) const {
    return id_at<NodeId>(static_cast<std::size_t>(&node - graph_.nodes.begin()));
  }

  Nanos on_thread(const GraphLane& lane, Nanos local) const {
    const Nanos time = local + run_.offset;
    const std::span<const GraphNode> nodes = nodes_of(lane);
    const auto next = std::ranges::lower_bound(nodes, time, {}, &GraphNode::time);
    if (next == nodes.end()) return schedule_.time(id_of(nodes.back())) + time - nodes.back().time;
    const NodeId id = id_of(*next);
    if (next == nodes.begin()) return schedule_.time(id) - (next->time - time);
    const Nanos resumed = next->time - next->own;
    const Nanos before = schedule_.time(node_before(id));
    if (time >= resumed)
      return std::max(before, schedule_.time(id) - saturated(schedule_.length_of(
                                                       id, {local, graph_.own_span(id).end})));
    const double waited = share_of(time - next[-1].time, resumed - next[-1].time);
    return before +
           saturated(waited * static_cast<double>(schedule_.time(id) - schedule_.own(id) - before));
  }

  const Schedule& schedule_;
  const DependencyGraph& graph_;
  const GraphRun& run_;
  std::vector<const GraphLane*> lanes_;  // By thread.
};

// The events for which `times_of` gives times, at those times, and nothing else that has one.
template <class TimesOf>
RunPtr run_with_times(const Run& run, std::string label, const TimesOf& times_of) {
  std::vector<Interval> times;
  Run part = slice_run(run, {}, [&](EventId event) {
    const std::optional<Interval> span = times_of(event);
    if (span) times.push_back(*span);
    return span.has_value();
  });
  Timeline& timeline = *part.timeline;
  const Nanos origin = times.empty() ? 0 : std::ranges::min(times).begin;
  timeline.wall = 0;
  for (const EventId event : timeline.all_events()) {
    timeline.events.start[event] = times[index_of(event)].begin - origin;
    timeline.events.duration[event] = times[index_of(event)].length();
    timeline.wall = std::max(timeline.wall, timeline.end(event));
  }
  timeline.allocations = {};
  timeline.counters.clear();
  part.label = std::move(label);
  part.metadata.clear();
  return std::make_shared<const Run>(std::move(part));
}

}  // namespace

RunPtr usual_step_in(const Schedule& schedule, std::size_t run) {
  const GraphRun& own = schedule.graph().runs[run];
  const Timeline& timeline = own.timeline();
  const Step* step = usual_step(own.steps);
  const TimeWindow window =
      step == nullptr ? TimeWindow{{0, kMaxTime}} : own.steps.events_of(*step);
  const PredictedClock clock(schedule, run);
  Nanos last_start = INT64_MIN;
  const Track* track = nullptr;
  const auto times_of = [&](EventId event) -> std::optional<Interval> {
    if (timeline.end(event) < window.span.begin || !window.holds(timeline, event))
      return std::nullopt;
    if (track == nullptr || !track->events.contains(event)) {
      track = &timeline.track(timeline.track_of(event));
      last_start = INT64_MIN;
    }
    const std::optional<Interval> span = clock.of(*track, event);
    if (!span || (span->length() <= 0 && timeline.duration(event) > 0)) return std::nullopt;
    // Tracks must stay in time order, whatever the clocks did.
    last_start = std::max(last_start, span->begin);
    return Interval{last_start, last_start + std::max<Nanos>(0, span->length())};
  };
  return run_with_times(*own.analysed->run,
                        step == nullptr ? "The whole run" : "Step " + std::to_string(step->number),
                        times_of);
}

}  // namespace warpsight
