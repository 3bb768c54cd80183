#include "analysis/compare/comparison.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <set>
#include <tuple>

#include "analysis/compare/evidence.h"
#include "analysis/compare/lost_data.h"
#include "analysis/compare/matching.h"
#include "analysis/compare/memory_gate.h"
#include "analysis/compare/pairs.h"
#include "analysis/compare/path_shares.h"
#include "analysis/compare/python_rows.h"
#include "analysis/compare/recorded_side.h"
#include "analysis/compare/stages.h"
#include "analysis/names/activities.h"
#include "base/heap.h"
#include "base/progress.h"

namespace warpsight {
namespace {

template <class Enum>
std::string_view name_at(Enum value, std::initializer_list<std::string_view> names) {
  return names.begin()[index_of(value)];
}

Comparison::Side describe_side(const std::vector<Sample>& samples) {
  Comparison::Side side{.samples = samples.size(), .ranks = samples[0].size(), .launches = 0};
  for (const SteppedRun* run : runs_of(samples)) {
    side.labels.push_back(run->run().label);
    for (std::size_t i = 0; i < run->weights.size(); ++i) {
      if (run->weights[i] > 0) side.steps.push_back(run->steps.all[i].time());
    }
    side.warm_up_steps =
        std::max(side.warm_up_steps, static_cast<std::size_t>(run->steps.count(StepState::WarmUp)));
    const std::optional<std::int64_t> kernels = run->totals().of(Kind::Kernel).count;
    const bool is_known = kernels > 0 && run->run().diagnostics.count(DiagnosticCode::RowsCut) == 0;
    side.launches =
        is_known && side.launches ? std::optional(*side.launches + *kernels) : std::nullopt;
  }
  std::ranges::sort(side.steps);
  if (side.launches) *side.launches /= std::ssize(samples);
  return side;
}

RowMeasure measure_for(const Comparison& result, const Samples& samples) {
  if (result.metric(MetricKey::GpuTime).delta()) return RowMeasure::GpuSelf;
  if (result.metric(MetricKey::CpuSelf).delta()) return RowMeasure::CpuSelf;
  const bool are_benchmarks =
      all_runs(samples, [](const SteppedRun& run) { return !run.run().measurements.empty(); });
  return are_benchmarks ? RowMeasure::Median : RowMeasure::CpuTotal;
}

// Python slices cover the same time as the ops inside them, so they come last.
void put_largest_first(RowChanges& rows) {
  rows.stable_sort(std::greater(), [](const RowChange& row) {
    const auto cpu = [&](std::size_t side) {
      return row.on(side) ? row.on(side)->cpu_self.value_or(0) : 0;
    };
    const bool is_known = row.match != Match::Unknown;
    const Nanos size = is_known ? std::abs(row.ranked().delta().value_or(0))
                                : row.time.before.value_or(row.time.after.value_or(0));
    const bool is_slice = row.kind == Kind::Python && row.reason != kPythonOutsideOps;
    return std::tuple(is_known && !is_slice, size, is_gpu_work(row.kind),
                      std::abs(row.time.delta().value_or(0)), std::abs(cpu(kAfter) - cpu(kBefore)),
                      row.time.before.value_or(0), std::string_view(row.short_name));
  });
}

// Lists that are judged together give equal figures equal verdicts. If `data_missing`, that could
// explain the change in any row.
void judge_and_rank(const std::vector<RowChanges*>& lists, const Comparison& result,
                    bool data_missing) {
  std::vector<MetricChange*> changes;
  const auto add = [&](RowChange& row) {
    row.by_step = result.by_step;
    row.ranked().data_missing = data_missing;
    // No row decides when to stop, so rows need no allowance for the looks.
    if (result.pairs) row.ranked().design = Design::Paired;
    changes.push_back(&row.ranked());
  };
  for (RowChanges* rows : lists) {
    for (RowChange& row : *rows) {
      add(row);
      std::ranges::for_each(row.children, add);
    }
  }
  // A row that is in several lists is one test.
  std::ranges::sort(changes);
  changes.erase(std::ranges::unique(changes).begin(), changes.end());
  if (!data_missing && !result.is_unrelated) judge_together(changes, result.min_change);
  for (RowChanges* rows : lists) {
    for (RowChange& row : *rows) put_largest_first(row.children);
    put_largest_first(*rows);
  }
}

bool has_time(const RowChange& row) {
  return row.time.before > 0 || row.time.after > 0;
}

// The rows of `named` that no row of `listed` stands for.
RowChanges rest_of(const RowChanges& named, const RowChanges& listed) {
  std::set<std::pair<Kind, std::string_view>> uncovered;
  for (const RowChange& row : named) uncovered.emplace(row.kind, row.name);
  for (const RowChange& row : listed) {
    for (const std::vector<RowChange::Member>& members : row.members) {
      for (const RowChange::Member& member : members) uncovered.erase({member.kind, *member.name});
    }
  }
  return named.where([&](const RowChange& row) {
    return uncovered.contains({row.kind, row.name});
  });
}

// The list that has each row once, from the other lists and those that were paired by name.
RowChanges all_rows(const Samples& samples, const Comparison& result, const RowChanges& named) {
  const bool on_gpu = result.measure == RowMeasure::GpuSelf;
  RowChanges rows = on_gpu ? RowChanges() : result.host;
  if (on_gpu) {
    for (const RowChange& op : result.ops) rows.push_back(op).children = {};
    rows.share(result.kernels);
  }
  RowChanges rest = rest_of(named, rows);
  // The time of a step's mark is in the row of what lies outside any op.
  if (!on_gpu && all_are_timed(samples))
    rest.erase_if([](const RowChange& row) { return is_step_mark(row.name); });
  for (RowChange& row : rest) row.by_step = result.by_step;
  rows.share(rest);
  put_largest_first(rows);
  return rows;
}

void compare_rows(const Samples& samples, const CompareOptions& options, bool data_missing,
                  Comparison& result) {
  const bool on_gpu = result.measure == RowMeasure::GpuSelf;
  const bool can_match =
      all_are_traces(samples) && (on_gpu || result.measure == RowMeasure::CpuSelf);
  // The graphs are large, so they come and go before the rows are made.
  const std::optional<PathTimes> path = can_match && !result.is_unrelated && !data_missing
                                            ? path_times(samples, result.by_step, options.stop)
                                            : std::nullopt;
  const RowLabels labels(samples);
  // A matching has all GPU work, and better evidence of what became of it than a name.
  const RowChanges named = rows_by_name(samples, result.measure, labels, [&](Kind kind) {
    return !can_match || !on_gpu || !is_gpu_work(kind);
  });
  const auto is_of_host = [](Kind kind) { return kind != Kind::Python && !is_gpu_work(kind); };
  result.host = on_gpu ? rows_by_name(samples, RowMeasure::CpuSelf, labels, is_of_host)
                       : named.where([&](const RowChange& row) { return is_of_host(row.kind); });
  result.host.erase_if(std::not_fn(has_time));
  if (can_match) {
    const BothSides<TableRows> tables = table_rows(samples, result.measure);
    result.matching = std::make_shared<const Matching>(
        samples, on_gpu ? Subject::GpuWork : Subject::HostCalls, options.stop);
    release_free_memory();
    MatchedRows matched = matched_rows(*result.matching, samples, tables, labels);
    result.ops = std::move(matched.by_op);
    result.classes = std::move(matched.by_class);
    (on_gpu ? result.kernels : result.host) = std::move(matched.by_name);
    if (!on_gpu || all_know_python(samples)) add_time_outside_ops(samples, result);
    compare_layers(samples, options.stop, result);
  } else if (on_gpu) {
    result.kernels = named.where([](const RowChange& row) { return is_gpu_work(row.kind); });
    result.classes = classes_of_tables(samples);
    // PyTorch credits overhead records with their parent's GPU work a second time.
    result.ops =
        named.where([](const RowChange& row) { return has_time(row) && may_be_op(row.kind); });
    const auto has_ops = [&](std::size_t side) {
      return std::ranges::any_of(result.ops,
                                 [side](const RowChange& row) { return row.on(side) != nullptr; });
    };
    if (!std::ranges::all_of(kSides, has_ops)) result.ops = {};
  } else if (result.measure == RowMeasure::CpuSelf && all_are_timed(samples)) {
    add_time_outside_ops(samples, result);
  }
  throw_if_stopped(options.stop);

  // A thread that sleeps costs nothing, and its time is no part of the total that rows explain.
  const auto sleeps = [](const RowChange& row) { return is_wait(row.name, row.kind); };
  result.host.erase_if(sleeps);
  if (!on_gpu) result.ops.erase_if(sleeps);
  judge_and_rank({&result.ops, &result.classes, on_gpu ? &result.kernels : &result.host}, result,
                 data_missing);
  judge_and_rank({&result.layers}, result, data_missing);
  if (on_gpu) judge_and_rank({&result.host}, result, data_missing);
  if (result.matching && all_know_python(samples)) {
    name_code_in_ranges(samples, result.host);
    if (!on_gpu) name_code_in_ranges(samples, result.ops);
  }
  if (path) add_path_times(*path, result);
  result.rows = all_rows(samples, result, named);
}

}  // namespace

std::string_view evidence_name(Evidence evidence) {
  return name_at(evidence, {"runs", "steps", "single"});
}

std::string_view metric_name(MetricKey key) {
  return name_at(key,
                 {"step_time", "step_period", "time_per_call", "wall", "gpu_time", "cpu_self"});
}

std::string_view metric_title(MetricKey key) {
  return name_at(key, {"Step time", "Time from step to step", "Wall time per call", "Wall time",
                       "GPU time", "Self CPU time"});
}

const RowChanges& Comparison::main_rows() const {
  return !ops.empty() ? ops : !kernels.empty() ? kernels : host;
}

MetricChange Comparison::main_total() const {
  if (!by_step && main_measure() == RowMeasure::GpuSelf) return metric(MetricKey::GpuTime);
  if (!by_step && !matching)
    return main_measure() == RowMeasure::CpuSelf ? metric(MetricKey::CpuSelf) : MetricChange();
  MetricChange total{0, 0};
  for (const RowChange& row : main_rows()) {
    *total.before += row.ranked().before.value_or(0);
    *total.after += row.ranked().after.value_or(0);
  }
  return total;
}

Comparison compare(const Sides& sides, const CompareOptions& options) {
  Samples samples = samples_of(sides, options);
  const std::size_t given = samples[kBefore].size() + samples[kAfter].size();
  std::optional<Comparison::Pairs> pairs = pair_up(samples, options);
  const bool has_lone_run = pairs && 2 * pairs->count < given;
  WorkCheck work = check_work(samples);
  if (pairs) check_pairs(samples, *pairs, work);
  // Runs that were recorded as a before and an after are related by the user's word.
  const bool is_related = options.assume_related || !recorded_side(*sides.before[0]->run).empty();
  const std::optional<double> min_change =
      options.min_change || !pairs ? options.min_change : pairs->min_change;
  Comparison result{.min_change = min_change.value_or(kDefaultMinChange),
                    .is_unrelated = !is_related && are_unrelated(samples),
                    .sides = {describe_side(samples[kBefore]), describe_side(samples[kAfter])},
                    .pairs = std::move(pairs)};
  result.warnings = comparability_warnings(sides, samples, work, result.is_unrelated);
  if (result.pairs) {
    // A run whose partner never finished is left out, and is no copy.
    if (has_lone_run)
      std::erase_if(result.warnings, [](const auto& each) { return each.code == "repeated_run"; });
    for (const std::size_t side : kSides)
      result.sides[side].command = what_ran(samples[side][0][0].run());
  }
  judge_metrics(samples, work, result);
  weigh_disturbances(samples, result);
  if (!options.wants_rows) return result;
  result.memory = compare_memory(samples, options.stop);
  result.by_step = result.headline && is_of_steps(*result.headline) && all_have_weights(samples);
  if (result.headline) explain_change(samples, result);
  const bool seems_to_lack_kernels = doubt_gpu_time_of_unseen_work(samples, result);
  throw_if_stopped(options.stop);
  result.measure = measure_for(result, samples);
  const bool rows_lack_data =
      (result.headline && result.metric(*result.headline).data_missing) || !work.ranks_compare ||
      seems_to_lack_kernels || (!result.by_step && !work.totals_compare) ||
      lost_data_explains(samples, result.metric(MetricKey::GpuTime), result.by_step);
  compare_rows(samples, options, rows_lack_data, result);
  return result;
}

}  // namespace warpsight
