#include "analysis/findings/gains.h"

#include <algorithm>
#include <map>

#include "analysis/findings/sources.h"
#include "analysis/index/arguments.h"
#include "analysis/index/gpu_activity.h"
#include "analysis/kernels/occupancy.h"
#include "analysis/names/activities.h"
#include "analysis/names/kernel_classes.h"
#include "analysis/names/short_name.h"
#include "analysis/names/traits.h"
#include "analysis/path/critical_path.h"
#include "analysis/path/edits.h"
#include "analysis/path/targets.h"
#include "analysis/run/platform.h"
#include "base/error.h"
#include "base/parallel.h"
#include "base/progress.h"
#include "base/statistics.h"
#include "base/units.h"

namespace warpsight {
namespace {

// Takes the cause of a finding out of one run's part of a graph.
class Cure {
 public:
  Cure(const DependencyGraph& graph, std::size_t run, Edit& edit)
      : graph_(graph), run_(run), timeline_(graph.runs[run].timeline()), edit_(edit) {}

  void remove_part(PathPart wanted) {
    const bool takes_long_ones = wanted == PathPart::OutsideOps;
    PartFinder finder(graph_);
    for_each_thread([&](std::size_t lane) {
      std::vector<Interval> spans;
      for (const NodeId node : graph_.lanes[lane].nodes) {
        finder.visit(node, graph_.own_span(node), [&](PathPart part, Interval span, EventId) {
          if (part == wanted) spans.push_back(span);
        });
      }
      spans = joined_spans(std::move(spans));
      if (takes_long_ones) keep_long_ones(spans);
      edit_.paces[lane].scale(spans, 0);
    });
  }

  template <class Key>
  void remove_spans(const std::map<Key, IntervalSet>& sets) {
    for_each_thread([&](std::size_t lane) {
      const Track& track = *graph_.lanes[lane].track;
      std::vector<Interval> spans;
      const IntervalSet* set = nullptr;
      if constexpr (std::is_same_v<Key, ThreadId>) {
        set = &entry_for(sets, track.thread);
      } else {
        set = &entry_for(sets, timeline_.thread(track).process);
      }
      for (const IntervalSet::Piece& piece : set->touching({0, timeline_.wall})) {
        if (track.events.contains(piece.event)) spans.push_back(piece.span);
      }
      edit_.scale_thread(lane, joined_spans(std::move(spans)), 0);
    });
  }

  // `is_wanted` takes the work that a call waits for.
  template <class Test>
  void stop_blocking(const Test& is_wanted) {
    for_each_thread([&](std::size_t lane) {
      std::vector<Interval> calls;
      for (const NodeId node : graph_.lanes[lane].nodes) {
        for (const Edge& edge : graph_.edges_into(node)) {
          if (edge.kind == EdgeKind::Sync && is_wanted(graph_.nodes[edge.from].event))
            calls.push_back({graph_.own_span(node_before(node)).end, graph_.own_span(node).end});
        }
      }
      edit_.scale_thread(lane, joined_spans(std::move(calls)), 0);
    });
  }

  void hide_pageable_copies() {
    const BySymbol<bool> is_pageable(timeline_, is_pageable_copy);
    stop_blocking([&](EventId work) { return is_pageable[work]; });
    scale_work(
        graph_, run_, [&](const Timeline&, EventId work) { return is_pageable[work] ? 0 : 1; },
        edit_);
  }

  void fill_gpu(const Overview& overview) {
    const GpuLimits limits =
        gpu_limits(overview.run(), overview.gpus[overview.busiest_gpu].process);
    const BySymbol<bool> is_collective = collective_symbols(timeline_);
    ByArgumentSet<double> shares(timeline_);
    const auto share_of_sms = [&](EventId kernel) {
      return std::min(1.0, grid_per_sm(limits, launch_shape(timeline_, kernel)).value_or(1));
    };
    scale_work(
        graph_, run_,
        [&](const Timeline&, EventId work) {
          if (timeline_.kind(work) != Kind::Kernel || is_collective[work]) return 1.0;
          const double least = std::min(1.0, share_of(kLeastLatency, timeline_.duration(work)));
          return std::max(least, shares.of(work, share_of_sms));
        },
        edit_);
  }

 private:
  template <class Visit>
  void for_each_thread(const Visit& visit) const {
    for (std::size_t lane = 0; lane < graph_.lanes.size(); ++lane) {
      if (graph_.lanes[lane].run == run_ && graph_.lanes[lane].is_thread()) visit(lane);
    }
  }

  // The cost of calling ops stays, unless it is most of the time between them.
  void keep_long_ones(std::vector<Interval>& spans) const {
    Nanos balance = 0;
    for (const Interval span : spans)
      balance +=
          (span.length() >= kLongestDispatch ? 1 : -1) * graph_.runs[run_].focus.time_in(span);
    if (balance > 0)
      std::erase_if(spans, [](Interval span) { return span.length() < kLongestDispatch; });
  }

  const DependencyGraph& graph_;
  std::size_t run_;
  const Timeline& timeline_;
  Edit& edit_;
};

std::string name_of_largest(const Overview& overview, const Finding& finding) {
  return std::string(overview.run().timeline->name(finding.events[0]));
}

void cure_in_run(const DependencyGraph& graph, std::size_t run, const Overview& overview,
                 FindingCode code, Edit& edit) {
  using enum FindingCode;
  Cure cure(graph, run, edit);
  const HostActivity& host = *overview.analysed->host;
  if (code == DataLoading) cure.remove_spans(host.data_loading);
  if (code == Allocator) cure.remove_spans(host.allocating);
  if (code == SyncStall) cure.stop_blocking([](EventId) { return true; });
  if (code == PageableCopy) cure.hide_pageable_copies();
  if (code == WarmUp || code == Recompilation) cure.remove_part(PathPart::Compilation);
  if (code == GarbageCollection) cure.remove_part(PathPart::GarbageCollection);
  if (code == ProfilerOverhead) cure.remove_part(PathPart::Profiler);
  if (code == HostWork)
    cure.remove_part(overview.gpus.empty() ? PathPart::OutsideOps : PathPart::Host);
  if (code == LowOccupancy) cure.fill_gpu(overview);
}

Nanos gain_of(const DependencyGraph& graph, const Edit& edit, Nanos at_least = 0) {
  return std::max<Nanos>(
      0, graph.step_time() - graph.per_step(std::max(at_least, Schedule(graph, edit).total())));
}

MaybeNanos gain_if_scaled(const DependencyGraph& graph, const std::string& target, double factor) {
  Edit edit(graph);
  try {
    apply(graph, select(graph, target), factor, edit);
  } catch (const Error&) {
    return std::nullopt;  // It runs on a thread that the steps do not depend on.
  }
  return gain_of(graph, edit);
}

MaybeNanos gain_of_dominant_op(const DependencyGraph& graph, const Overview& overview,
                               const Finding& finding) {
  if (finding.events.empty()) return std::nullopt;
  const MaybeNanos gain =
      gain_if_scaled(graph, target_named(name_of_largest(overview, finding)), 0.5);
  // Where the trace does not tie the work to the host, a replay cannot see who waits for it.
  const Timeline& timeline = *overview.run().timeline;
  const bool is_loose = is_gpu_work(timeline.kind(finding.events[0])) &&
                        timeline.parent(finding.events[0]) == kNoEvent;
  // Nor does it find the waits of many threads, which a GPU that is nearly always busy must have.
  const bool is_at_odds =
      !overview.gpus.empty() && has_many_threads(graph) &&
      overview.gpus[overview.busiest_gpu].focus.split.compute > overview.focus.total / 4 * 3;
  return (is_loose || is_at_odds) && gain < graph.step_time() / 200 ? std::nullopt : gain;
}

// The code of a job is the same on all ranks, so the cure is for each that has the finding.
MaybeNanos gain_of_cure(const DependencyGraph& graph, std::span<const Overview> runs,
                        const Overview& first, const Finding& finding) {
  using enum FindingCode;
  const FindingCode code = finding.code;
  // Workers hand over batches in bursts. The quick steps then only use what the slow ones waited
  // for.
  if (code == SlowSteps && finding.cause == DataLoading &&
      std::ranges::count(graph.nodes, NodeRole::Workers, &GraphNode::role) > 0)
    return std::nullopt;
  if (code == SlowSteps) return finding.at_stake / static_cast<Nanos>(first.focus.steps);
  if (code == DominantOp) return gain_of_dominant_op(graph, first, finding);
  Edit edit(graph);
  if (code == ExposedCommunication) {
    const Nanos transfers = hide_communication(graph, false, edit);
    return gain_of(graph, edit, transfers);
  }
  if (code == LaunchBound) capture_in_graphs(graph, false, edit);
  if (code == LateRank) remove_stragglers(graph, edit);
  if (code == Queued) edit.longest_gap = 0;
  for (std::size_t run = 0; run < runs.size(); ++run) {
    const auto has_it = [code](const Finding& each) {
      return each.code == code && !each.precedes_steps;
    };
    if (std::ranges::any_of(runs[run].findings, has_it))
      cure_in_run(graph, run, runs[run], code, edit);
  }
  return gain_of(graph, edit);
}

// A replay lets streams overlap at no cost. A GPU does not, so its time of computing stays unless
// the cure is of its kernels.
Nanos most_to_gain(const DependencyGraph& graph, const Overview& overview, FindingCode code) {
  using enum FindingCode;
  if (graph.ranks() != nullptr || overview.gpus.empty() || code == DominantOp ||
      code == LowOccupancy || code == SlowSteps)
    return graph.step_time();
  return graph.step_time() -
         graph.per_step(overview.gpus[overview.busiest_gpu].focus.split.compute);
}

// What to do about a finding.
Suggestion change_for(const Overview& overview, const Finding& finding) {
  using enum FindingCode;
  Suggestion change{in_terms_of(overview.run(), cure_of(finding.code)), *finding.whole_gain};
  change.question = {.graphs = finding.code == LaunchBound,
                     .overlap = finding.code == ExposedCommunication,
                     .no_stragglers = finding.code == LateRank};
  if (finding.code == DataLoading) {
    change.question.speed_ups = {{"DataLoaderIter"}};
    change.subject = "the DataLoader";
  }
  if (finding.code == HostWork && finding.where) {
    const std::string target = target_named(finding.where->function);
    // A function that also runs the model holds more than the finding.
    if (const MaybeNanos gain = gain_if_scaled(*overview.graph, target, 0);
        gain && gain <= change.gain + change.gain / 10)
      return {"Take " + short_text(*finding.where) + " off the path",
              *gain,
              {.speed_ups = {{target}}},
              finding.where->function};
  }
  if (finding.code == DominantOp) {
    const std::string name = name_of_largest(overview, finding);
    const std::string shown = short_name(name, overview.run().timeline->kind(finding.events[0]));
    change.title = "Make " + shown + " twice as fast";
    change.question.speed_ups = {{target_named(shown), 2}};
    change.subject = shown;
  }
  return change;
}

// Where no fault is large, what is left is to make the work itself faster.
using TitledTarget = std::pair<std::string, std::string>;  // A title, and what what-if knows it by.
std::vector<TitledTarget> largest_work(const Overview& overview) {
  constexpr std::size_t kMostTried = 2;
  std::vector<TitledTarget> largest;
  for (const ClassTime& each : overview.classes) {
    if (largest.size() < kMostTried && each.name != kCommunication && each.name != kCopies &&
        each.name != kOtherKernels)
      largest.emplace_back("the class " + std::string(each.name), target_of_class(each.name));
  }
  for (const OpRow& row : overview.analysed->table.rows) {
    if (largest.size() < kMostTried && overview.gpus.empty() && has_trait(row.name, Trait::AtenOp))
      largest.emplace_back(row.short_name, target_named(row.name));
  }
  return largest;
}

Suggestion change_to_work(const DependencyGraph& graph, const TitledTarget& work) {
  const auto& [title, target] = work;
  return {"Make " + title + " twice as fast",
          gain_if_scaled(graph, target, 0.5).value_or(0),
          {.speed_ups = {{target, 2}}},
          title};
}

void pick_changes(const DependencyGraph& graph, std::span<Overview> runs,
                  std::vector<Suggestion> of_work) {
  constexpr std::size_t kMostChanges = 3;
  std::vector<Suggestion> changes;
  std::map<FindingCode, bool> seen;
  for (const Overview& overview : runs) {
    for (const Finding& finding : overview.findings) {
      const bool is_only_a_sign =
          finding.cause && std::ranges::count(overview.findings, finding.cause, &Finding::code) > 0;
      if (finding.gain && !is_only_a_sign && finding.code != FindingCode::ProfilerOverhead &&
          !std::exchange(seen[finding.code], true))
        changes.push_back(change_for(overview, finding));
    }
  }
  const auto is_small = [&](const Suggestion& change) {
    return change.gain < graph.step_time() / 50;
  };
  std::ranges::move(of_work, std::back_inserter(changes));
  std::erase_if(changes, is_small);
  std::ranges::stable_sort(changes, std::greater(), &Suggestion::gain);
  changes.resize(std::min(changes.size(), kMostChanges));
  for (Overview& overview : runs) overview.changes = changes;
}

// A loop that waits little may still go at the pace of the workers that feed it.
std::string workers_as_limit(const DependencyGraph& graph) {
  if (std::ranges::count(graph.nodes, NodeRole::Workers, &GraphNode::role) == 0) return {};
  Nanos loaders = 0;
  Nanos threads = 0;
  for (const PathLink& link : chain_of(Schedule(graph)).links) {
    if (link.node != kNoNode && graph.nodes[link.node].role == NodeRole::Workers)
      (graph.lane_of(link.node).thread ? threads : loaders) += link.span.length();
  }
  const Nanos most = graph.measured().focus.total / 4 * 3;
  return loaders > most
             ? " The loader's workers set the pace, so a faster loop would only wait longer."
         : threads > most ? " Another Python thread sets the pace; 'warpsight path' says with what."
                          : "";
}

// The longest wait after a launch may have been for another GPU.
void say_what_was_awaited(const DependencyGraph& graph, std::size_t run, Finding& finding) {
  if (finding.code != FindingCode::Queued || finding.events.empty()) return;
  const LaunchWait wait = wait_after_launch(graph, run, finding.events[0]);
  const Timeline& timeline = graph.runs[run].timeline();
  if (wait.awaited != kNoEvent &&
      timeline.track_of(wait.awaited) != timeline.track_of(finding.events[0]))
    finding.evidence += " It " + mid_sentence(wait.words);
}

}  // namespace

std::shared_ptr<const DependencyGraph> graph_for_gains(std::vector<SteppedTrace> traces,
                                                       const std::optional<Job>& job,
                                                       const std::stop_token& stop) {
  for (const SteppedTrace& trace : traces) {
    if (!why_no_graph(*trace.analysed, trace.steps).empty()) return nullptr;
  }
  return std::make_shared<const DependencyGraph>(graph_of(std::move(traces), job, stop));
}

void add_gains(std::span<Overview> runs, const std::shared_ptr<const DependencyGraph>& graph,
               const std::stop_token& stop) {
  if (!graph) return;
  std::map<FindingCode, std::pair<const Overview*, const Finding*>> largest;
  for (const Overview& overview : runs) {
    for (const Finding& finding : overview.findings) {
      if (finding.precedes_steps) continue;
      auto& known = largest.try_emplace(finding.code, &overview, &finding).first->second;
      if (finding.at_stake > known.second->at_stake) known = {&overview, &finding};
    }
  }
  const std::vector<std::pair<FindingCode, std::pair<const Overview*, const Finding*>>> cures(
      largest.begin(), largest.end());
  // Ranking a run's findings moves them, so later runs cannot read these through `cures`.
  std::vector<Nanos> stakes;
  stakes.reserve(cures.size());
  for (const auto& cure : cures) stakes.push_back(cure.second.second->at_stake);
  std::vector<MaybeNanos> gains(cures.size());
  // Each job replays the graph, so they share the cores.
  const std::vector<TitledTarget> targets = largest.contains(FindingCode::DominantOp)
                                                ? std::vector<TitledTarget>()
                                                : largest_work(runs[graph->reference]);
  std::vector<Suggestion> of_work(targets.size());
  std::string pace;
  parallel_for(cures.size() + targets.size() + 1, [&](std::size_t i) {
    throw_if_stopped(stop);
    if (i < cures.size()) {
      gains[i] = gain_of_cure(*graph, runs, *cures[i].second.first, *cures[i].second.second);
    } else if (i - cures.size() < targets.size()) {
      of_work[i - cures.size()] = change_to_work(*graph, targets[i - cures.size()]);
    } else {
      pace = workers_as_limit(*graph);
    }
  });
  for (std::size_t run = 0; run < runs.size(); ++run) {
    if (runs[run].bound != Bound::DataLoading) runs[run].headline += pace;
    runs[run].graph = graph;
    runs[run].place_in_graph = run;
    runs[run].graph_step_time = graph->step_time();
    for (Finding& finding : runs[run].findings) {
      for (std::size_t i = 0; i < cures.size(); ++i) {
        if (cures[i].first != finding.code || finding.precedes_steps || !gains[i]) continue;
        finding.whole_gain = std::min(*gains[i], most_to_gain(*graph, runs[run], finding.code));
        finding.gain = std::min(*finding.whole_gain, graph->per_step(stakes[i]));
      }
      say_what_was_awaited(*graph, run, finding);
    }
    rank_findings(runs[run].findings);
    if (has_many_threads(*graph))
      runs[run].limits.emplace_back(
          "Many threads drive the GPU, so the predicted gains rest on guesses of what they wait "
          "for. 'warpsight path' says how much is unknown.");
    if (std::string untied = untied_processes(*graph); !untied.empty())
      runs[run].limits.push_back(std::move(untied));
  }
  pick_changes(*graph, runs, std::move(of_work));
}

}  // namespace warpsight
