#include "analysis/path/replay.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "analysis/host/host_activity.h"
#include "analysis/index/gpu_activity.h"
#include "base/statistics.h"

namespace warpsight {
namespace {

// However much slower a change makes things, sums of times stay in range.
constexpr Nanos kLatestReplayed = kMaxTime / 4;
constexpr Nanos kCut = INT64_MIN;

// Whether the host waits for earlier work in the first steady step.
bool begins_blocked(const GraphRun& run) {
  const auto step = std::ranges::find_if(run.steps.all, &Step::is_steady);
  if (step == run.steps.all.end()) return false;
  return std::ranges::any_of(run.analysed->host->blocking_calls, [&](const auto& of_process) {
    return std::ranges::any_of(of_process.second, [&](EventId call) {
      return overlap(run.timeline().interval(call), {step->span.begin, step->window.begin}) > 0;
    });
  });
}

}  // namespace

void Edit::scale_thread(std::size_t lane, const std::vector<Interval>& spans, double factor) {
  if (spans.empty()) return;
  paces[lane].scale(spans, factor);
  if (factor > 0) return;
  removed[lane].insert(removed[lane].end(), spans.begin(), spans.end());
  removed[lane] = joined_spans(std::move(removed[lane]));
}

Schedule::Schedule(const DependencyGraph& graph, const Edit& edit)
    : graph_(graph), edit_(&edit), times_(graph.nodes.size()) {
  for (const NodeId id : graph.order) {
    const GraphNode& node = graph.nodes[id];
    Nanos ready = kCut;
    Nanos surely_ready = kCut;  // As recorded, by the edges that are not in doubt.
    for (const Edge& edge : graph.edges_into(id)) {
      ready = std::max(ready, allows(id, edge));
      if (edit.doubts_inferred && !edge.is_inferred)
        surely_ready = std::max(surely_ready, graph.nodes[edge.from].time + edge.lag);
    }
    const Nanos kept_wait = surely_ready == kCut ? 0 : node.time - node.own - surely_ready;
    times_[id] = ready == kCut ? node.time : std::min(kLatestReplayed, ready + kept_wait + own(id));
  }
}

double Schedule::length_of(NodeId node, Interval part) const {
  if (edit_ == nullptr) return static_cast<double>(part.length());
  // Work that another overlaps keeps its own pace.
  const NodeId scaled = graph_.nodes[node].role == NodeRole::Overlap ? node_before(node) : node;
  return edit_->paces[graph_.nodes[node].lane].length_of(part) * edit_->factors[scaled];
}

Nanos Schedule::own(NodeId node) const {
  const GraphNode& recorded = graph_.nodes[node];
  if (edit_ == nullptr || recorded.own == 0) return recorded.own;
  const bool is_plain =
      recorded.role != NodeRole::Overlap && edit_->paces[recorded.lane].is_unchanged();
  const double length = is_plain ? static_cast<double>(recorded.own) * edit_->factors[node]
                                 : length_of(node, graph_.own_span(node));
  return std::llrint(std::clamp(length, 0.0, double{kLatestReplayed}));
}

bool Schedule::is_in_removed_call(NodeId node) const {
  if (index_of(node) == graph_.lane_of(node).nodes.first) return false;
  const Interval call{graph_.own_span(node_before(node)).end, graph_.own_span(node).end};
  return covered_by(edit_->removed[graph_.nodes[node].lane], call) > call.length() / 2;
}

inline Nanos Schedule::allows(NodeId node, const Edge& edge) const {
  if (edit_ == nullptr) return time(edge.from) + edge.lag;
  if (edit_->doubts_inferred && edge.is_inferred) return kCut;
  if (graph_.nodes[node].role == NodeRole::Start) {
    const bool is_gone = edit_->factors[node_after(node)] == 0;
    const bool is_prompt = !edit_->prompt.empty() && edit_->prompt[index_of(node)];
    return times_[edge.from] + std::min(edge.lag, is_gone     ? 0
                                                  : is_prompt ? graph_.run_of(node).usual_gap
                                                              : edit_->longest_gap);
  }
  const bool is_wait = edge.kind != EdgeKind::Order && edge.kind != EdgeKind::Thread;
  return is_wait && is_in_removed_call(node) ? kCut : times_[edge.from] + edge.lag;
}

const Edge* Schedule::deciding_edge(NodeId node) const {
  const Edge* deciding = nullptr;
  Nanos latest = kCut + 1;
  for (const Edge& edge : graph_.edges_into(node)) {
    const Nanos allowed = allows(node, edge);
    if (allowed < latest) continue;
    deciding = &edge;
    latest = allowed;
  }
  return deciding;
}

std::vector<Nanos> Schedule::step_times() const {
  const GraphRun& run = graph_.measured();
  std::vector<Nanos> times;
  for (std::size_t i = 0; i < run.marks.size(); ++i) {
    const StepNodes& step = run.marks[i];
    if (!step.counts()) continue;
    times.push_back(time(step.finish) - time(step.begin));
    if (run.focus.has_pauses && i + 1 < run.marks.size() && run.marks[i + 1].counts() &&
        step.step->pause > 0)
      times.back() +=
          std::max<Nanos>(0, time(run.marks[i + 1].begin) - time(step.finish) - step.step->waiting);
  }
  return times;
}

// Of the steps that count, without the first `skipped`.
Nanos Schedule::time_on_host(std::size_t skipped) const {
  Nanos total = 0;
  std::size_t counted = 0;
  for (const StepNodes& step : graph_.measured().marks) {
    if (!step.counts() || step.step == nullptr || step.left == kNoNode) continue;
    total += counted >= skipped ? time(step.left) - time(step.entered) : 0;
    ++counted;
  }
  return total;
}

// Two things in a replay would not last. A faster GPU first works off its backlog, and finishes
// steps more quickly than the host can go through them. And the first step may find the GPU idle,
// or busy with work that the trace lacks, so if it is like the others, it changes as they do.
Nanos Schedule::total() const {
  const std::vector<Nanos> times = step_times();
  if (edit_ == nullptr) return std::reduce(times.begin(), times.end());
  const Schedule recorded(graph_);
  const GraphRun& run = graph_.measured();
  const auto at_hosts_pace = [&](std::size_t skipped, Nanos before) {
    const double scale = std::min(1.0, share_of(before, recorded.time_on_host(skipped)));
    return saturated(std::floor(scale * static_cast<double>(time_on_host(skipped))));
  };
  if (times.size() == 1)
    return begins_blocked(run) ? times[0] : std::max(times[0], at_hosts_pace(0, run.focus.total));
  const Nanos first = recorded.step_times()[0];
  const Nanos rest_before = run.focus.total - first;
  const Nanos rest =
      std::max(std::reduce(times.begin() + 1, times.end()), at_hosts_pace(1, rest_before));
  const Nanos usual = rest_before / (std::ssize(times) - 1);
  return rest + (std::abs(first - usual) < usual / 4
                     ? saturated(share_of(rest, rest_before) * static_cast<double>(first))
                     : times[0]);
}

}  // namespace warpsight
