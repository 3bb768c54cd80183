#include "analysis/path/critical_path.h"

#include <algorithm>
#include <deque>
#include <map>

#include "analysis/names/short_name.h"
#include "analysis/path/row_sums.h"
#include "base/parallel.h"
#include "base/progress.h"

namespace warpsight {
namespace {

// Turns times of all steps into those of one. They are rounded so that they still add up.
class StepShares {
 public:
  explicit StepShares(const DependencyGraph& graph) : graph_(graph) {}

  Nanos next(Nanos time) {
    const Nanos before = graph_.per_step(sum_);
    return graph_.per_step(sum_ += time) - before;
  }

 private:
  const DependencyGraph& graph_;
  Nanos sum_ = 0;
};

void rank_by_step(const DependencyGraph& graph, std::vector<PathRow>& rows) {
  const auto order = [](const PathRow& row) { return std::pair(row.time, row.total); };
  std::ranges::stable_sort(rows, std::greater(), order);
  StepShares shares(graph);
  for (PathRow& row : rows) {
    const bool is_all_on_path = row.total == row.time;
    row.time = shares.next(row.time);
    if (row.total)
      row.total = is_all_on_path ? row.time : std::max(row.time, graph.per_step(*row.total));
    row.on_gpu = graph.per_step(row.on_gpu);
  }
  std::ranges::stable_sort(rows, std::greater(), order);
}

void add_time_on_path(CriticalPath& path, std::deque<PathSums>& sums, std::vector<Nanos>& by_rank) {
  const DependencyGraph& graph = *path.graph;
  PartFinder finder(graph);
  for (const PathLink& link : path.chain.links) {
    const GraphLane* lane = link.node == kNoNode ? nullptr : &graph.lane_of(link.node);
    const std::size_t run = lane == nullptr ? graph.reference : lane->run;
    if (graph.job) {
      by_rank[run] += link.span.length();
    } else if (lane != nullptr && lane->rank) {
      by_rank[*lane->rank] += link.span.length();
    }
    if (lane == nullptr || link.edge != nullptr || graph.nodes[link.node].role == NodeRole::Mark) {
      const PathPart part =
          link.edge == nullptr ? PathPart::Unknown : finder.of_lag(link.node, *link.edge);
      path.parts[index_of(part)] += link.span.length();
      sums[run].add_lag(part, link.span.length(),
                        lane == nullptr ? kNoEvent : graph.nodes[link.node].event);
      continue;
    }
    const Nanos offset = graph.runs[run].offset;
    finder.visit(link.node, {link.span.begin - offset, link.span.end - offset},
                 [&](PathPart part, Interval span, EventId event) {
                   path.parts[index_of(part)] += span.length();
                   sums[run].add_on_path(part, span, event, lane->thread);
                 });
  }
}

// By lane, how much longer its work in a step could take before that alone filled the step.
std::vector<Nanos> room_on_lanes(const DependencyGraph& graph, const Chain& chain) {
  std::vector<Nanos> room(graph.lanes.size(), graph.measured().focus.total);
  for (const GraphNode& node : graph.nodes) {
    if (node.own > 0 && node.role != NodeRole::Overlap)
      room[node.lane] -= covered_by(chain.windows, {node.time - node.own, node.time});
  }
  for (Nanos& time : room) time = graph.per_step(std::max<Nanos>(0, time));
  return room;
}

void add_all_time(const CriticalPath& path, std::deque<PathSums>& sums) {
  const DependencyGraph& graph = *path.graph;
  const Column<NodeId, Nanos> slack = slack_of(graph, path.chain);
  const std::vector<Nanos> room = room_on_lanes(graph, path.chain);
  const std::vector<Interval>& windows = path.chain.windows;
  PartFinder finder(graph);
  for (const NodeId id : graph.all_nodes()) {
    const GraphNode& node = graph.nodes[id];
    if (node.own == 0 || node.role == NodeRole::Mark || node.role == NodeRole::Overlap) continue;
    const std::size_t run = graph.lanes[node.lane].run;
    const Nanos offset = graph.runs[run].offset;
    const Nanos begin = node.time - node.own;
    auto window =
        std::ranges::partition_point(windows, [begin](Interval each) { return each.end <= begin; });
    for (; window != windows.end() && window->begin < node.time; ++window) {
      finder.visit(
          id, {std::max(begin, window->begin) - offset, std::min(node.time, window->end) - offset},
          [&](PathPart, Interval span, EventId event) {
            sums[run].add_any(span.length(), event, std::min(slack[id], room[node.lane]));
          });
    }
  }
}

std::vector<PathWait> waits_on_path(const DependencyGraph& graph, const Chain& chain) {
  std::map<std::tuple<std::size_t, SymbolId, SymbolId, bool>, std::pair<PathWait, Nanos>> alike;
  for (const auto& [id, edge] : chain.crossings) {
    if (edge->kind != EdgeKind::StreamWait) continue;
    const GraphNode& node = graph.nodes[id];
    MaybeNanos ready;
    for (const Edge& other : graph.edges_into(id)) {
      if (other.kind != EdgeKind::StreamWait)
        ready = std::max<MaybeNanos>(ready, graph.nodes[other.from].time + other.lag);
    }
    const Nanos time = node.time - ready.value_or(node.time);
    const std::size_t run = graph.lanes[node.lane].run;
    const Timeline& timeline = graph.runs[run].timeline();
    const EventId awaited = graph.nodes[edge->from].event;
    auto& [wait, longest] = alike[{run, timeline.events.symbol[node.event],
                                   timeline.events.symbol[awaited], edge->is_inferred}];
    if (wait.count++ == 0) {
      wait = {short_name(timeline.name(node.event), timeline.kind(node.event)),
              short_name(timeline.name(awaited), timeline.kind(awaited)),
              run,
              node.event,
              1,
              0,
              edge->is_inferred};
    }
    wait.time += time;
    if (time > longest) wait.example = node.event;
    longest = std::max(longest, time);
  }
  std::vector<PathWait> waits;
  for (auto& entry : alike) {
    PathWait& wait = entry.second.first;
    wait.time = graph.per_step(wait.time);
    if (wait.time > 0) waits.push_back(std::move(wait));
  }
  std::ranges::stable_sort(waits, std::greater(), &PathWait::time);
  return waits;
}

}  // namespace

CriticalPath critical_path(const std::shared_ptr<const DependencyGraph>& graph, bool wants_layers,
                           const std::stop_token& stop) {
  CriticalPath path{graph, chain_of(Schedule(*graph)), graph->step_time()};
  std::deque<PathSums> sums;
  for (const GraphRun& run : graph->runs) sums.emplace_back(run, sums.size(), wants_layers);
  std::vector<Nanos> by_rank(graph->ranks() != nullptr ? graph->ranks()->offsets.size() : 0);
  parallel_for(2, [&](std::size_t job) {
    job == 0 ? add_time_on_path(path, sums, by_rank) : add_all_time(path, sums);
  });
  throw_if_stopped(stop);
  for (PathSums& each : sums) std::move(each).finish(path);
  for (std::size_t rank = 0; rank < by_rank.size(); ++rank) {
    const std::string name = name_of_rank(*graph, rank);
    path.ranks.push_back(
        {.name = name, .short_name = name, .run = graph->job ? rank : 0, .time = by_rank[rank]});
  }
  for (std::vector<PathRow>* rows : {&path.rows, &path.ops, &path.layers, &path.ranks})
    rank_by_step(*graph, *rows);
  StepShares shares(*graph);
  for (Nanos& time : path.parts) time = shares.next(time);
  path.waits = waits_on_path(*graph, path.chain);
  path.inferred_edges = std::ranges::count_if(
      path.chain.crossings, [](const auto& crossing) { return crossing.second->is_inferred; });
  return path;
}

}  // namespace warpsight
