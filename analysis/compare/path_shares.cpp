#include "analysis/compare/path_shares.h"

#include <algorithm>

#include <fmt/ranges.h>

#include "analysis/compare/wording.h"
#include "analysis/names/traits.h"
#include "analysis/path/critical_path.h"
#include "base/parallel.h"
#include "base/units.h"

namespace warpsight {
namespace {

std::optional<TimesOnPath> times_on_path(const Sample& sample, bool by_step,
                                         const std::stop_token& stop) {
  std::vector<SteppedTrace> traces;
  std::vector<RunPtr> runs;
  for (const SteppedRun& run : sample) {
    if (!why_no_graph(*run.analysed, run.steps).empty() || by_step != (run.steps.steady_count > 0))
      return std::nullopt;
    traces.push_back({run.analysed, run.steps});
    runs.push_back(run.analysed->run);
  }
  const std::optional<Job> job = align_ranks(runs).job;
  if (runs.size() > 1 && !job) return std::nullopt;
  const auto graph =
      std::make_shared<const DependencyGraph>(graph_of(std::move(traces), job, stop));
  if (graph->measured().has_gpu_work && !graph->measured().has_launches) return std::nullopt;
  const CriticalPath path = critical_path(graph, false, stop);
  TimesOnPath times;
  for (const PathRow& row : path.rows) {
    if (row.kind) times.own[name_hash(row.name, *row.kind)] += row.time;
  }
  for (const PathRow& row : path.ops) {
    if (row.kind) times.gpu_of_ops[name_hash(row.name, *row.kind)] += row.on_gpu;
  }
  return times;
}

void set_path_times(RowChange& row, const PathTimes& times, bool is_gpu_time) {
  // A call that waits for the GPU only mirrors the GPU's work.
  if (row.kind == Kind::Api && has_trait(row.name, Trait::MayWaitForGpu)) return;
  if (row.name == kOutsideAnyOp || is_step_range(row.name, row.kind) ||
      row.match == Match::Unknown || (row.kind == Kind::Python && !row.members[kAfter].empty()))
    return;
  for (const std::size_t side : kSides) {
    const auto time_of = [&](const std::string& name, Kind kind) {
      const auto& list =
          is_gpu_time && !is_gpu_work(kind) ? times[side].gpu_of_ops : times[side].own;
      const auto found = list.find(name_hash(name, kind));
      return found == list.end() ? 0 : found->second;
    };
    const bool is_own_member =
        row.members[side].empty() && (row.on(side) || row.kind == Kind::Python);
    Nanos sum = is_own_member ? time_of(row.name, row.kind) : 0;
    for (const RowChange::Member& member : row.members[side])
      sum += time_of(*member.name, member.kind);
    row.on_path[side] = sum;
  }
}

}  // namespace

std::optional<PathTimes> path_times(const Samples& samples, bool by_step,
                                    const std::stop_token& stop) {
  BothSides<std::optional<TimesOnPath>> times;
  parallel_for(
      2, [&](std::size_t side) { times[side] = times_on_path(samples[side][0], by_step, stop); });
  if (!times[kBefore] || !times[kAfter]) return std::nullopt;
  return PathTimes{std::move(*times[kBefore]), std::move(*times[kAfter])};
}

void add_path_times(const PathTimes& times, Comparison& result) {
  const bool on_gpu = result.measure == RowMeasure::GpuSelf;
  for (RowChange& row : result.kernels) set_path_times(row, times, true);
  for (RowChange& row : result.host) set_path_times(row, times, false);
  // With no GPU, an op's row holds all that it calls, and the path has only self times.
  for (RowChange& row : result.ops) {
    if (on_gpu) set_path_times(row, times, true);
  }
}

std::string path_sentence(const Comparison& comparison) {
  constexpr std::size_t kMostNamed = 3;
  if (!comparison.headline) return {};
  const Nanos least = comparison.metric(*comparison.headline).before.value_or(0) / 50;
  const auto size = [](const RowChange* row) {
    return std::abs(row->ranked().delta().value_or(0));
  };
  std::vector<const RowChange*> large;
  for (const RowChanges* rows : {&comparison.kernels, &comparison.host}) {
    for (const RowChange& row : *rows) {
      if (row.is_on_path() && size(&row) > least) large.push_back(&row);
    }
  }
  std::ranges::stable_sort(large, std::greater(), size);
  std::vector<std::string> on;
  std::vector<std::string> off;
  for (const RowChange* row : large) {
    std::vector<std::string>& list = *row->is_on_path() ? on : off;
    if (list.size() < kMostNamed)
      list.push_back(
          fmt::format("{} ({})", row->short_name, format_change(*row->ranked().delta())));
  }
  if (off.empty())
    return on.empty() || comparison.kernels.empty() ? ""
                                                    : "All large changes are on the critical path.";
  return fmt::format(
      "{}Off {} before and after, and so of no effect: {}.",
      on.empty() ? "" : fmt::format("On the critical path: {}. ", fmt::join(on, ", ")),
      on.empty() ? "the critical path" : "it", fmt::join(off, ", "));
}

}  // namespace warpsight
