#include "analysis/path/edits.h"

#include <algorithm>
#include <map>
#include <set>

#include "analysis/index/gpu_activity.h"
#include "analysis/names/traits.h"
#include "analysis/path/parts.h"
#include "base/merge_runs.h"
#include "base/statistics.h"
#include "storage/model/replay.h"

namespace warpsight {
namespace {

// Visits the nodes that communicate, on a stream or on the host.
template <class Visit>
void for_each_transfer(const DependencyGraph& graph, const Visit& visit) {
  for (std::size_t run = 0; run < graph.runs.size(); ++run) {
    const BySymbol<bool> is_collective = collective_symbols(graph.runs[run].timeline());
    for (const GraphLane& lane : graph.lanes) {
      for (const NodeId id : lane.run == run ? lane.nodes : IdRange<NodeId>()) {
        const GraphNode& node = graph.nodes[id];
        if (node.role == NodeRole::Transfer ||
            (node.role == NodeRole::Work && is_collective[node.event]))
          visit(id);
      }
    }
  }
}

// The launches of one run that a graph could hold, as their calls, and the moments at which a
// capture would have to end.
struct Capturable {
  std::vector<Interval> launches;
  std::vector<Nanos> breaks;
};

Capturable capturable_in(const DependencyGraph& graph, std::size_t run) {
  const Timeline& timeline = graph.runs[run].timeline();
  const BySymbol<bool> replays(
      timeline, [](std::string_view name, Kind) { return has_trait(name, Trait::GraphLaunch); });
  Capturable found;
  for (const GraphLane& lane : graph.lanes) {
    for (const NodeId id : lane.run == run ? lane.nodes : IdRange<NodeId>()) {
      for (const Edge& edge : graph.edges_into(id)) {
        if (edge.kind == EdgeKind::Sync || edge.kind == EdgeKind::Loader)
          found.breaks.push_back(graph.own_span(id).end - 1);
        if (edge.kind != EdgeKind::Launch) continue;
        const EventId call = launch_of(timeline, graph.nodes[id].event);
        replays[call] ? found.breaks.push_back(timeline.start(call))
                      : found.launches.push_back(timeline.interval(call));
      }
    }
  }
  for (const auto& [thread, loading] : graph.runs[run].analysed->host->data_loading) {
    for (const IntervalSet::Piece& piece : loading.touching({0, timeline.wall}))
      found.breaks.push_back(piece.span.begin);
  }
  for (const IntervalSet::Piece& piece :
       graph.runs[run].analysed->host->compiling.touching({0, timeline.wall}))
    found.breaks.push_back(piece.span.begin);
  sort_by_merging_runs(found.launches.begin(), found.launches.end(), std::less());
  std::ranges::sort(found.breaks);
  return found;
}

// A graph's work is submitted at once. But if work often waits long for no known cause, it will go
// on doing that.
void start_promptly(const DependencyGraph& graph, std::size_t run,
                    const std::vector<Interval>& captured, Edit& edit) {
  const GraphRun& own = graph.runs[run];
  std::vector<std::pair<NodeId, Nanos>> starts;  // With the wait behind other work.
  Nanos long_waits = 0;
  for (const GraphLane& lane : graph.lanes) {
    for (const NodeId id : lane.run == run && lane.is_stream() ? lane.nodes : IdRange<NodeId>()) {
      const GraphNode& node = graph.nodes[id];
      const EventId call =
          node.role == NodeRole::Start ? launch_of(own.timeline(), node.event) : kNoEvent;
      if (call == kNoEvent ||
          covered_by(captured, {own.timeline().start(call), own.timeline().end(call) + 1}) == 0)
        continue;
      Nanos wait = 0;
      for (const Edge& edge : graph.edges_into(id))
        wait = std::max(wait, edge.kind == EdgeKind::Launch ? 0 : edge.lag);
      starts.emplace_back(id, wait);
      const Nanos start = own.timeline().start(node.event);
      if (wait >= kLongWait) long_waits += own.focus.time_in({start - wait, start});
    }
  }
  edit.prompt.resize(graph.nodes.size());
  for (const auto& [id, wait] : starts)
    edit.prompt[index_of(id)] = wait < kLongWait || long_waits < own.focus.total / 20;
}

}  // namespace

void scale_work(const DependencyGraph& graph, std::optional<std::size_t> run,
                const WorkFactor& factor_of, Edit& edit) {
  for (const GraphLane& lane : graph.lanes) {
    if (!lane.is_stream() || lane.run != run.value_or(lane.run)) continue;
    for (const NodeId id : lane.nodes) {
      if (graph.nodes[id].role == NodeRole::Work)
        edit.scale(id, factor_of(graph.runs[lane.run].timeline(), graph.nodes[id].event));
    }
  }
}

void make_gpu_faster(const DependencyGraph& graph, double times, bool is_cautious, Edit& edit) {
  for (std::size_t run = 0; run < graph.runs.size(); ++run) {
    const BySymbol<bool> is_on_gpu(
        graph.runs[run].timeline(), [](std::string_view name, Kind kind) {
          return kind == Kind::Kernel ? !is_collective(name)
                                      : kind == Kind::Memset || contains(name, "DtoD");
        });
    scale_work(
        graph, run,
        [&](const Timeline& timeline, EventId work) {
          const double least = is_cautious ? share_of(kLeastLatency, timeline.duration(work)) : 0;
          return is_on_gpu[work] ? std::max(1 / times, std::min(1.0, least)) : 1;
        },
        edit);
  }
}

// Each run of launches in quick succession costs the host only its first.
bool capture_in_graphs(const DependencyGraph& graph, bool is_cautious, Edit& edit) {
  bool has_any = false;
  for (std::size_t run = 0; run < graph.runs.size(); ++run) {
    const auto [launches, breaks] = capturable_in(graph, run);
    std::vector<Interval> saved;
    for (std::size_t i = 1; i < launches.size(); ++i) {
      const auto next_break = std::ranges::lower_bound(breaks, launches[i - 1].begin);
      if (launches[i].end - launches[i - 1].end <= kLongestLaunching &&
          (next_break == breaks.end() || *next_break >= launches[i].end))
        saved.push_back({launches[i - 1].end, launches[i].end});
    }
    saved = joined_spans(std::move(saved));
    has_any = has_any || !saved.empty();
    if (!is_cautious) start_promptly(graph, run, saved, edit);
    for (std::size_t lane = 0; lane < graph.lanes.size(); ++lane) {
      if (graph.lanes[lane].run == run && graph.lanes[lane].is_thread())
        edit.paces[lane].scale(saved, is_cautious ? 0.2 : 0);
    }
  }
  return has_any;
}

// The last collective of a step has nothing to hide behind, and the others slow what they overlap.
Nanos hide_communication(const DependencyGraph& graph, bool is_cautious, Edit& edit) {
  constexpr double kContention = 0.25;
  std::map<std::uint32_t, Nanos> by_lane;
  std::map<std::pair<std::size_t, const Step*>, NodeId> last_of_step;
  const Schedule so_far(graph, edit);
  std::vector<NodeId> transfers;
  for_each_transfer(graph, [&](NodeId id) {
    const GraphRun& run = graph.run_of(id);
    const Interval span = graph.own_span(id);
    by_lane[graph.nodes[id].lane] += saturated(share_of(run.focus.time_in(span), span.length()) *
                                               static_cast<double>(so_far.own(id)));
    const Step* step = run.steps.launching_at(issue_time(run.timeline(), graph.nodes[id].event));
    NodeId& last = last_of_step.try_emplace({graph.lane_of(id).run, step}, id).first->second;
    if (graph.nodes[id].time > graph.nodes[last].time) last = id;
    transfers.push_back(id);
  });
  std::set<NodeId> exposed;
  for (const auto& entry : last_of_step) exposed.insert(entry.second);
  for (const NodeId id : transfers)
    edit.scale(id, !is_cautious ? 0 : exposed.contains(id) ? 1 : kContention);
  Nanos longest = 0;
  for (const auto& [lane, time] : by_lane) {
    const auto steps =
        static_cast<Nanos>(std::max<std::size_t>(1, graph.runs[graph.lanes[lane].run].focus.steps));
    longest = std::max(longest, time / steps * graph.step_count());
  }
  return longest;
}

// Well tuned kernels reach about three quarters of the limit.
void run_at_roofline(const DependencyGraph& graph, const std::vector<Roofline>& rooflines,
                     bool is_cautious, Edit& edit) {
  for (std::size_t run = 0; run < graph.runs.size(); ++run) {
    scale_work(
        graph, run,
        [&](const Timeline& timeline, EventId work) {
          const MaybeNanos floor = rooflines[run].floor_of(work);
          if (!floor || timeline.duration(work) == 0) return 1.0;
          return std::min(1.0,
                          share_of(*floor, timeline.duration(work)) / (is_cautious ? 0.75 : 1));
        },
        edit);
  }
}

void take_out_profiler(const DependencyGraph& graph, Edit& edit) {
  constexpr double kUnprofiled = 0.7;
  for (const NodeId id : graph.all_nodes()) {
    const GraphNode& node = graph.nodes[id];
    if (node.role == NodeRole::Host && node.own <= kLongestLaunching &&
        graph.run_of(id).has_launches)
      edit.scale(id, kUnprofiled);
  }
}

bool take_out_unseen_waits(const DependencyGraph& graph, Edit& edit) {
  std::set<NodeId> matched;
  if (graph.job && !(graph.job->world_size > std::ssize(graph.runs))) {
    for (const std::vector<NodeId>& ends : graph.collective_ends)
      matched.insert(ends.begin(), ends.end());
  }
  const auto kind_of = [&](NodeId id) {
    const Timeline& timeline = graph.run_of(id).timeline();
    const EventId event = graph.nodes[id].event;
    return std::tuple(graph.lane_of(id).run, timeline.events.symbol[event],
                      timeline.args.set_of(timeline.events.args[event]));
  };
  std::vector<NodeId> unmatched;
  std::map<decltype(kind_of(kNoNode)), Nanos> quickest;
  for_each_transfer(graph, [&](NodeId id) {
    if (matched.contains(id) || graph.nodes[id].own == 0) return;
    unmatched.push_back(id);
    Nanos& least = quickest.try_emplace(kind_of(id), kMaxTime).first->second;
    least = std::min(least, graph.nodes[id].own);
  });
  for (const NodeId id : unmatched)
    edit.scale(id, share_of(quickest[kind_of(id)], graph.nodes[id].own));
  return !unmatched.empty();
}

}  // namespace warpsight
