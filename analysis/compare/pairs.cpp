#include "analysis/compare/pairs.h"

#include <map>
#include <set>

#include <fmt/core.h>

#include "analysis/compare/evidence.h"
#include "analysis/compare/pair_facts.h"
#include "analysis/run/run_state.h"
#include "base/statistics.h"
#include "base/units.h"
#include "storage/model/run_facts.h"

namespace warpsight {
namespace {

StepTiming timing_of(const Sample& sample) {
  return *pair_facts_of(sample[0].run())->timing;
}

std::int64_t steps_made_in(const Sample& sample) {
  const PairFacts facts = *pair_facts_of(sample[0].run());
  if (facts.timing) return facts.timing->steps;
  return facts.steps_made > 0 ? facts.steps_made : std::ssize(sample[0].steps.all);
}

// A loop that runs for a set time makes fewer steps because they are slower.
bool all_last_equally_long(const Samples& samples) {
  const auto length = [](const SteppedRun& run) {
    const std::optional<StepTiming> timing = pair_facts_of(run.run())->timing;
    return timing ? saturated(static_cast<double>(timing->steps) *
                              share_of(timing->time, timing->timed_steps))
                  : run.steps.steady_extent().value_or(Interval()).length();
  };
  const Nanos first = length(samples[kBefore][0][0]);
  return all_runs(
      samples, [&](const SteppedRun& run) { return std::abs(length(run) - first) < first / 20; });
}

void check_for_early_end(const Samples& samples, WorkCheck& work) {
  if (!work.steps_are_units ||
      any_run(samples, [](const SteppedRun& run) { return is_fixed_window(run.run()); }))
    return;
  for (const std::size_t side : kSides) {
    const std::int64_t own =
        steps_made_in(*std::ranges::min_element(samples[side], {}, steps_made_in));
    const Sample& other = *std::ranges::min_element(samples[1 - side], {}, steps_made_in);
    const std::int64_t others = steps_made_in(other);
    // Steps that are only guessed, on one side alone, may be no steps at all.
    const bool is_sure = !other[0].steps.is_guessed() || all_have_steady_steps(samples);
    const auto short_runs = std::ranges::count_if(samples[side], [&](const Sample& sample) {
      return steps_made_in(sample) < others - others / 10;
    });
    if (short_runs == 0 || !other[0].steps.mean || !is_sure || all_last_equally_long(samples))
      continue;
    work.steps_compare = work.totals_compare = work.walls_compare = false;
    work.more_work_is_slower = false;
    std::erase_if(work.warnings, [](const Comparison::Warning& warning) {
      return warning.code == "different_steps" || warning.code == "steps_on_one_side";
    });
    work.warnings.push_back(
        {"different_work",
         fmt::format("{} {}", kSideNames[side], own == 0 ? "has no steps" : "ends early"),
         fmt::format("It makes {}{}, and the other side {}. Give both the same work.",
                     own == 0 ? "none" : format_count(own, "step"),
                     short_runs < std::ssize(samples[side])
                         ? fmt::format(" or so in {} of {} runs", short_runs, samples[side].size())
                         : "",
                     format_count(others))});
  }
}

}  // namespace

std::optional<Comparison::Pairs> pair_up(Samples& samples, const CompareOptions& options) {
  std::set<std::string> series;
  BothSides<std::map<std::int64_t, Sample*>> by_number;
  for (const std::size_t side : kSides) {
    for (Sample& sample : samples[side]) {
      const std::optional<PairFacts> facts = pair_facts_of(sample[0].run());
      if (!facts || !by_number[side].emplace(facts->number, &sample).second) return std::nullopt;
      series.insert(facts->series);
    }
  }
  std::erase_if(by_number[kBefore],
                [&](const auto& entry) { return !by_number[kAfter].contains(entry.first); });
  if (series.size() > 1 || by_number[kBefore].empty()) return std::nullopt;
  Samples paired;
  for (const auto& [number, before] : by_number[kBefore]) {
    paired[kBefore].push_back(std::move(*before));
    paired[kAfter].push_back(std::move(*by_number[kAfter][number]));
  }
  samples = std::move(paired);

  Comparison::Pairs pairs{.count = samples[kBefore].size(),
                          .are_timed = options.step_range.empty()};
  for (const std::size_t side : kSides) {
    for (const Sample& sample : samples[side]) {
      const PairFacts facts = *pair_facts_of(sample[0].run());
      if (facts.is_open_ended) pairs.design = Design::OpenEnded;
      if (side == kBefore && facts.why_no_turns.empty()) ++pairs.took_turns;
      if (side == kBefore && facts.timing && facts.timing->side_by_side > 0) ++pairs.sampled;
      if (!facts.why_no_turns.empty()) pairs.why_no_turns = facts.why_no_turns;
      pairs.has_set_up = facts.has_set_up;
      pairs.min_change = facts.min_change;
      // The plan counts neither the first calls of a root module, nor a warm-up that was left out.
      const std::int64_t seen = std::ssize(sample[0].steps.all);
      if (facts.recorded_steps > 0)
        pairs.recorded_steps =
            std::max(pairs.recorded_steps, seen > 0 ? seen : facts.recorded_steps);
      pairs.are_timed &= facts.timing.has_value();
      pairs.takes_out_lost &= facts.timing && facts.timing->takes_out_lost;
    }
  }
  pairs.takes_out_lost &= pairs.are_timed;
  return pairs;
}

void check_pairs(const Samples& samples, const Comparison::Pairs& pairs, WorkCheck& work) {
  // One rank ends the capture for all, so the others may have recorded a step less.
  if (pairs.are_timed) {
    std::erase_if(work.warnings, [](const auto& each) { return each.code == "different_steps"; });
    work.step_error = 0;
  }
  check_for_early_end(samples, work);
  const Run& before = samples[kBefore][0][0].run();
  if (find_member(before.metadata, kCommitKey) &&
      what_ran(before) == what_ran(samples[kAfter][0][0].run())) {
    work.warnings.push_back(
        {"same_commit", "Both sides ran the same commit", "No tracked file differs from it."});
  }
}

std::string what_ran(const Run& run) {
  std::string command = find_member(run.metadata, "command").value_or(run.source);
  const std::optional<std::string> commit = find_member(run.metadata, kCommitKey);
  if (!commit) return command;
  return fmt::format("{} at {:.10}{}", command, *commit,
                     find_member(run.metadata, kDirtyKey) == "1" ? " with edits" : "");
}

BothSides<std::vector<Nanos>> timed_step_times(const Samples& samples,
                                               const Comparison::Pairs& pairs) {
  BothSides<std::vector<Nanos>> times;
  for (const std::size_t side : kSides) {
    for (const Sample& sample : samples[side])
      times[side].push_back(timing_of(sample).step_time(pairs.takes_out_lost));
  }
  return times;
}

std::optional<Comparison::Loss> loss_outside_timed_steps(const Samples& samples,
                                                         const Comparison& result) {
  // Both sides are given the same steps, so that only the rest can differ.
  const double in_steps = static_cast<double>(timing_of(samples[kBefore][0]).steps) *
                          static_cast<double>(*result.metric(MetricKey::StepTime).before);
  BothSides<std::vector<Nanos>> walls;
  for (const std::size_t side : kSides) {
    for (const Sample& sample : samples[side])
      walls[side].push_back(std::min(saturated(in_steps), kMaxTime) + timing_of(sample).outside);
  }
  MetricChange wall = change_between(std::move(walls));
  wall.design = result.design();
  judge(wall, result.min_change);
  if (wall.verdict != Verdict::Slower) return std::nullopt;
  return Comparison::Loss{"wall time outside the steady steps", *wall.delta(),
                          share_of(*wall.delta(), *wall.before)};
}

}  // namespace warpsight
