#include "analysis/path/chain.h"

#include <algorithm>
#include <functional>

namespace warpsight {
namespace {

std::vector<Interval> windows_of(const Schedule& schedule) {
  const std::vector<Nanos> times = schedule.step_times();
  std::vector<Interval> windows;
  std::size_t counted = 0;
  for (const StepNodes& step : schedule.graph().measured().marks) {
    const Nanos begin = schedule.time(step.begin);
    if (step.counts()) add_window(windows, {begin, begin + times[counted++]});
  }
  return windows;
}

class ChainWalk {
 public:
  ChainWalk(const Schedule& schedule, std::vector<Interval> windows, NodeId end)
      : schedule_(schedule),
        chain_{.windows = std::move(windows), .end = end},
        left_(chain_.windows) {}

  Chain walk() && {
    for (NodeId node = chain_.end; !left_.empty();) {
      add_back_to(schedule_.time(node) - schedule_.own(node), node, nullptr);
      const Edge* edge = schedule_.deciding_edge(node);
      if (edge == nullptr) break;
      if (edge->kind != EdgeKind::Order && !left_.empty() &&
          schedule_.time(node) > left_.back().begin &&
          schedule_.time(edge->from) <= left_.back().end)
        chain_.crossings.emplace_back(node, edge);
      add_back_to(schedule_.time(edge->from), node, edge);
      node = edge->from;
    }
    add_back_to(INT64_MIN, kNoNode, nullptr);
    std::ranges::reverse(chain_.links);
    return std::move(chain_);
  }

 private:
  // Gives a link all of the windows from `time` on that no later link has.
  void add_back_to(Nanos time, NodeId node, const Edge* edge) {
    while (!left_.empty() && time < left_.back().end) {
      Interval& window = left_.back();
      chain_.links.push_back({{std::max(time, window.begin), window.end}, node, edge});
      window.end = chain_.links.back().span.begin;
      if (window.length() == 0) left_.pop_back();
    }
  }

  const Schedule& schedule_;
  Chain chain_;
  std::vector<Interval> left_;
};

bool is_on_host_at(const DependencyGraph& graph, const Chain& chain, Nanos time) {
  const auto link = std::ranges::partition_point(
      chain.links, [time](const PathLink& each) { return each.span.end < time; });
  return link != chain.links.end() && link->node != kNoNode &&
         !graph.lane_of(link->node).is_stream();
}

}  // namespace

// One chain runs through all steps. Each step's own would end in its last kernels, even where the
// host goes on without waiting for them. The last step's does, so then the chain ends with the
// host.
Chain chain_of(const Schedule& schedule) {
  const DependencyGraph& graph = schedule.graph();
  const std::vector<StepNodes>& marks = graph.measured().marks;
  const StepNodes& first = *std::ranges::find_if(marks, &StepNodes::counts);
  const StepNodes& last =
      *std::find_if(marks.rbegin(), marks.rend(), std::mem_fn(&StepNodes::counts));
  Chain chain = ChainWalk(schedule, windows_of(schedule), last.finish).walk();
  if (&first == &last || last.left == kNoNode || chain.windows.size() != 1) return chain;
  const Nanos tail = schedule.time(last.finish) - schedule.time(last.left);
  const Interval earlier{chain.windows[0].begin - tail, chain.windows[0].end - tail};
  if (tail <= earlier.length() / 500 || !is_on_host_at(graph, chain, schedule.time(last.begin)) ||
      earlier.begin < schedule.time(marks[0].entered) ||
      earlier.begin < schedule.time(first.entered) - earlier.length() / 50)
    return chain;
  return ChainWalk(schedule, {earlier}, last.left).walk();
}

Column<NodeId, Nanos> slack_of(const DependencyGraph& graph, const Chain& chain) {
  Column<NodeId, Nanos> slack(graph.nodes.size(), kMaxDuration);
  slack[chain.end] = 0;
  for (std::size_t i = graph.order.size(); i-- > 0;) {
    const NodeId id = graph.order[i];
    const Nanos ready = graph.nodes[id].time - graph.nodes[id].own;
    for (const Edge& edge : graph.edges_into(id)) {
      const Nanos spare = ready - graph.nodes[edge.from].time - edge.lag;
      slack[edge.from] = std::min(slack[edge.from], slack[id] + spare);
    }
  }
  return slack;
}

}  // namespace warpsight
