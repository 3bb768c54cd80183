// On the way to each collective, no rank's host or GPU takes longer than the median rank's.

#include <algorithm>
#include <map>
#include <numeric>

#include "analysis/index/gpu_activity.h"
#include "analysis/path/edits.h"
#include "analysis/path/parts.h"

namespace warpsight {
namespace {

// The collective ahead, and whether the way to it is that of a GPU or a loader's workers.
using Stage = std::pair<std::size_t, bool>;
using PartShares = std::array<double, kPathPartCount>;

// Of two, the lower.
template <class Value>
double median_over(const std::map<std::size_t, PartShares>& by_run, const Value& value_of) {
  std::vector<double> values;
  values.reserve(by_run.size());
  for (const auto& entry : by_run) values.push_back(value_of(entry.second));
  std::ranges::sort(values);
  return values[(values.size() - 1) / 2];
}

// Turns each rank's times into factors. What a rank takes beyond the median comes off the parts in
// which it stands out, so that a slow loader does not shorten the ops.
void level(std::map<std::size_t, PartShares>& by_run) {
  const auto sum_of = [](const PartShares& times) {
    return std::reduce(times.begin(), times.end());
  };
  const double usual_sum = median_over(by_run, sum_of);
  PartShares usual{};
  for (std::size_t part = 0; part < kPathPartCount; ++part)
    usual[part] = median_over(by_run, [part](const PartShares& times) { return times[part]; });
  for (auto& [run, times] : by_run) {
    PartShares excess{};
    for (std::size_t part = 0; part < kPathPartCount; ++part)
      excess[part] = std::max(0.0, times[part] - usual[part]);
    const double cut =
        sum_of(excess) > 0 ? std::clamp((sum_of(times) - usual_sum) / sum_of(excess), 0.0, 1.0) : 0;
    for (std::size_t part = 0; part < kPathPartCount; ++part)
      times[part] = times[part] > 0 ? 1 - cut * excess[part] / times[part] : 1;
  }
}

// Visits the pieces of own time that lead up to a collective, lane by lane.
template <class Visit>
void for_each_lead_up(const DependencyGraph& graph, const Visit& visit) {
  const Job& job = *graph.ranks();
  std::vector<std::map<Nanos, std::size_t>> issues(job.offsets.size());
  for (std::size_t i = 0; i < job.collectives.size(); ++i) {
    for (const Collective::Share& share : job.collectives[i].shares)
      issues[share.run].emplace(share.issued, i);
  }
  PartFinder finder(graph);
  for (const NodeId id : graph.all_nodes()) {
    const GraphNode& node = graph.nodes[id];
    const bool is_work = node.role == NodeRole::Work;
    if (node.own == 0 || !graph.lanes[node.lane].rank ||
        (!is_work && node.role != NodeRole::Host && node.role != NodeRole::Workers))
      continue;
    const std::size_t run = *graph.lanes[node.lane].rank;
    const Interval own = graph.own_span(id);
    const auto next =
        issues[run].upper_bound(is_work ? launch_time(graph.run_of(id).timeline(), node.event)
                                : node.role == NodeRole::Host ? own.begin
                                                              : own.end);
    if (next == issues[run].end()) continue;
    finder.visit(id, own, [&](PathPart part, Interval span, EventId) {
      if (part != PathPart::GpuCommunication)
        visit(id, run, Stage(next->second, node.role != NodeRole::Host), index_of(part), span);
    });
  }
}

}  // namespace

void remove_stragglers(const DependencyGraph& graph, Edit& edit) {
  std::map<Stage, std::map<std::size_t, PartShares>> stages;
  const Schedule so_far(graph, edit);
  for_each_lead_up(graph,
                   [&](NodeId id, std::size_t run, Stage stage, std::size_t part, Interval span) {
                     stages[stage][run][part] += so_far.length_of(id, span);
                   });
  for (auto& [stage, by_run] : stages) {
    for (const Collective::Share& share : graph.ranks()->collectives[stage.first].shares)
      by_run.try_emplace(share.run);
    level(by_run);
  }
  std::vector<std::vector<Interval>> spans(graph.lanes.size());
  std::vector<std::vector<double>> factors(graph.lanes.size());
  for_each_lead_up(graph,
                   [&](NodeId id, std::size_t run, Stage stage, std::size_t part, Interval span) {
                     const double factor = stages[stage][run][part];
                     if (stage.second) return edit.scale(id, factor);
                     if (factor == 1) return;
                     spans[graph.nodes[id].lane].push_back(span);
                     factors[graph.nodes[id].lane].push_back(factor);
                   });
  for (std::size_t lane = 0; lane < spans.size(); ++lane)
    edit.paces[lane].scale(spans[lane], factors[lane]);
}

}  // namespace warpsight
