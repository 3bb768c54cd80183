#include "analysis/compare/path_shares.h"

#include <algorithm>

#include <fmt/ranges.h>

#include "analysis/compare/wording.h"
#include "analysis/names/traits.h"
#include "analysis/path/critical_path.h"
#include "base/parallel.h"
#include "base/statistics.h"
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
  TimesOnPath times{.ranks = sample.size()};
  for (const PathRow& row : path.rows) {
    if (row.kind) times.own[name_hash(row.name, *row.kind)] += row.time;
  }
  for (const PathRow& row : path.ops) {
    if (row.kind) times.gpu_of_ops[name_hash(row.name, *row.kind)] += row.on_gpu;
  }
  return times;
}

// Members have their time in the run, and the path may be of a step.
double time_of(const RowChange::Member& member, const RowChange& row, std::size_t side) {
  const auto value = [side](const MetricChange& change) {
    return static_cast<double>((side == kBefore ? change.before : change.after).value_or(0));
  };
  return static_cast<double>(member.time) * value(row.ranked()) / std::max(value(row.time), 1.0);
}

// A path knows only names, and the calls of one name may be in several rows of a list.
class PathShares {
 public:
  PathShares(const PathTimes& times, const RowChanges& list, bool is_gpu_time)
      : times_(times), is_gpu_time_(is_gpu_time) {
    for (const RowChange& row : list) {
      for (const std::size_t side : kSides) {
        for (const RowChange::Member& member : row.members[side])
          wholes_[name_hash(*member.name, member.kind)][side] += time_of(member, row, side);
      }
    }
  }

  // For rows of the list, or parts of them.
  void give_to(RowChanges& rows) const {
    for (RowChange& row : rows) {
      // A call that waits for the GPU only mirrors the GPU's work.
      if (row.kind == Kind::Api && has_trait(row.name, Trait::MayWaitForGpu)) continue;
      if (row.name == kOutsideAnyOp || is_step_range(row.name, row.kind) ||
          row.match == Match::Unknown || (row.kind == Kind::Python && !row.members[kAfter].empty()))
        continue;
      row.ranks = static_cast<std::uint32_t>(std::max(times_[kBefore].ranks, times_[kAfter].ranks));
      const BothSides<Share> shares = {share_of(row, kBefore), share_of(row, kAfter)};
      const auto is_on_path_at = [&](double Share::*figure) {
        for (const std::size_t side : kSides) row.on_path[side] = saturated(shares[side].*figure);
        return row.is_on_path();
      };
      if (is_on_path_at(&Share::least) == is_on_path_at(&Share::most)) {
        is_on_path_at(&Share::even);
      } else {
        row.on_path = {};
      }
    }
  }

 private:
  // Time on the path, if the row's calls are the last to be on it, as likely as any, or the first.
  struct Share {
    double least = 0;
    double even = 0;
    double most = 0;
  };

  double on_path(std::size_t side, std::string_view name, Kind kind) const {
    const auto& list =
        is_gpu_time_ && !is_gpu_work(kind) ? times_[side].gpu_of_ops : times_[side].own;
    const auto found = list.find(name_hash(name, kind));
    return found == list.end() ? 0 : static_cast<double>(found->second);
  }

  Share share_of(const RowChange& row, std::size_t side) const {
    if (row.members[side].empty()) {
      const double all =
          row.on(side) || row.kind == Kind::Python ? on_path(side, row.name, row.kind) : 0;
      return {all, all, all};
    }
    Share sum;
    for (const RowChange::Member& member : row.members[side]) {
      const double all = on_path(side, *member.name, member.kind);
      const auto found = wholes_.find(name_hash(*member.name, member.kind));
      const double own = time_of(member, row, side);
      const double rest = found == wholes_.end() ? 0 : found->second[side] - own;
      const double even = rest < 1 ? all : all * own / (own + rest);
      sum.least += std::min(even, std::max(all - rest, 0.0));
      sum.even += even;
      sum.most += std::max(even, std::min(all, own));
    }
    return sum;
  }

  const PathTimes& times_;
  bool is_gpu_time_;
  std::unordered_map<Hash, BothSides<double>> wholes_;
};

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
  const PathShares kernels(times, result.kernels, true);
  const PathShares host(times, result.host, false);
  kernels.give_to(result.kernels);
  host.give_to(result.host);
  for (RowChanges* parents : {&result.ops, &result.classes}) {
    for (RowChange& parent : *parents) (on_gpu ? kernels : host).give_to(parent.children);
  }
  // With no GPU, an op's row holds all that it calls, and the path has only self times.
  if (on_gpu) PathShares(times, result.ops, true).give_to(result.ops);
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
  const bool are_all_known = std::ranges::all_of(comparison.kernels, [&](const RowChange& row) {
    return row.is_on_path() || size(&row) <= least;
  });
  if (off.empty()) {
    if (on.empty() || comparison.kernels.empty() || !are_all_known) return "";
    // The tables begin with the GPU's rows, which may then all be off the path.
    return std::ranges::none_of(large, is_gpu_work, &RowChange::kind)
               ? "All large changes are on the host, and on the critical path."
               : "All large changes are on the critical path.";
  }
  return fmt::format(
      "{}Off {} before and after, and so of no effect: {}.",
      on.empty() ? "" : fmt::format("On the critical path: {}. ", fmt::join(on, ", ")),
      on.empty() ? "the critical path" : "it", fmt::join(off, ", "));
}

}  // namespace warpsight
