#include <algorithm>
#include <cmath>

#include "analysis/compare/evidence.h"
#include "analysis/compare/lost_data.h"
#include "analysis/compare/pairs.h"
#include "analysis/compare/stages.h"
#include "analysis/compare/step_weights.h"
#include "analysis/ranks/job.h"

namespace warpsight {
namespace {

bool is_of_equal_work(const MetricChange& change, MetricKey key, const WorkCheck& work,
                      double min_change) {
  const bool is_slower = change.verdict == Verdict::Slower;
  if (key == MetricKey::TimePerCall) return true;
  if (!is_of_steps(key)) {
    return (key == MetricKey::Wall ? work.walls_compare : work.totals_compare) ||
           (is_slower && work.more_work_is_slower && !work.has_failed);
  }
  // Fewer calls in a step are a speed-up only if each has become faster too.
  const bool only_does_less = work.factor < 1 && !is_slower &&
                              change.ratio().value_or(1) / work.factor > 1 - kUnmeasuredNoise;
  const bool may_be_a_slow_step = change.delta() && work.step_error > *change.before / 20 &&
                                  std::abs(*change.delta()) < work.step_error + *change.before / 10;
  const bool is_same_in_part =
      change.verdict == Verdict::Same && work.uncompared_share > min_change;
  return work.steps_compare && !only_does_less && !may_be_a_slow_step && !is_same_in_part &&
         (!work.has_failed || is_slower);
}

void judge_figure(MetricChange& change, MetricKey key, const Samples& samples,
                  const WorkCheck& work, const Comparison& result) {
  change.design = result.design();
  judge(change, result.min_change);
  const bool lacks_gpu =
      std::ranges::count(result.warnings, "missing_gpu_events", &Comparison::Warning::code) > 0;
  change.data_missing = lacks_gpu || !is_of_equal_work(change, key, work, result.min_change) ||
                        lost_data_explains(samples, change, is_of_steps(key));
  const double noise = change.interval ? 0 : detectable_change(change, result.min_change);
  const bool may_be_the_ends = key == MetricKey::TimePerCall && change.is_called() &&
                               std::abs(change.ratio().value_or(1) - 1) <= noise + work.call_error;
  if (change.data_missing || result.is_unrelated || may_be_the_ends)
    change.verdict = Verdict::Inconclusive;
}

std::optional<double> tokens_in_a_step(const SteppedRun& run, StepKind kind) {
  double tokens = 0;
  double weight = 0;
  for (std::size_t i = 0; i < run.weights.size(); ++i) {
    const StepLoad& load = run.steps.all[i].load;
    if (load.kind != kind || run.weights[i] == 0) continue;
    if (!load.tokens) return std::nullopt;
    tokens += run.weights[i] * static_cast<double>(*load.tokens);
    weight += run.weights[i];
  }
  return tokens / weight;
}

void judge_kinds(const Samples& samples, const WorkCheck& work, Comparison& result) {
  if (!have_loads(samples)) return;
  for (const StepKind kind : {StepKind::Prefill, StepKind::Decode, StepKind::Mixed}) {
    MetricChange time =
        change_between({values_of(samples[kBefore], kind), values_of(samples[kAfter], kind)});
    if (!time.delta()) continue;
    judge_figure(time, MetricKey::StepTime, samples, work, result);
    const std::optional<double> tokens = tokens_in_a_step(samples[kBefore][0][0], kind);
    const MetricChange& step = result.metric(MetricKey::StepTime);
    const MetricChange& period = result.metric(MetricKey::StepPeriod);
    const auto rate = [&](MaybeNanos MetricChange::*side) -> std::optional<double> {
      const Nanos round = *(time.*side) + (period.*side).value_or(*(step.*side)) - *(step.*side);
      if (!tokens) return std::nullopt;
      return *tokens * 1e9 / static_cast<double>(std::max<Nanos>(1, round));
    };
    result.kinds.push_back({kind, time, {rate(&MetricChange::before), rate(&MetricChange::after)}});
  }
}

// Shorter prompts would look the same as a faster prefill.
void doubt_unknown_prompts(Comparison& result) {
  Verdict of_decode = Verdict::Inconclusive;
  std::vector<MetricChange*> doubted;
  for (Comparison::OfKind& of : result.kinds) {
    if (of.kind == StepKind::Decode) of_decode = of.time.verdict;
    doubted.push_back(&of.time);
  }
  for (MetricChange& change : result.metrics) doubted.push_back(&change);
  for (MetricChange* change : doubted) {
    if (!change->is_called() || change->verdict == of_decode) continue;
    change->data_missing = true;
    change->verdict = Verdict::Inconclusive;
  }
}

void choose_headline(const WorkCheck& work, Comparison& result) {
  for (const MetricKey key : kMetricKeys) {
    const bool may_lead =
        key != MetricKey::StepPeriod && (key != MetricKey::StepTime || work.steps_are_units);
    if (!result.headline && may_lead && result.metric(key).delta()) result.headline = key;
  }
  // Work that grows between the marks, or moves there, slows the loop as much as work inside
  // them.
  const std::optional<double> step = result.metric(MetricKey::StepTime).ratio();
  const std::optional<double> period = result.metric(MetricKey::StepPeriod).ratio();
  if (result.headline == MetricKey::StepTime && step && period &&
      std::abs(*period / *step - 1) > 0.05)
    result.headline = MetricKey::StepPeriod;
}

}  // namespace

void judge_metrics(const Samples& samples, const WorkCheck& work, Comparison& result) {
  for (const MetricKey key : kMetricKeys) {
    MetricChange& change = result.metrics[index_of(key)];
    change = change_between({values_of(samples[kBefore], key), values_of(samples[kAfter], key)});
    // A timed step reaches from the end of the one before, so it is its own period.
    if (result.is_timed() && is_of_steps(key))
      change = key == MetricKey::StepTime ? change_between(timed_step_times(samples, *result.pairs))
                                          : MetricChange();
    judge_figure(change, key, samples, work, result);
  }
  if (!result.is_timed()) judge_kinds(samples, work, result);
  if (!work.knows_prompts && !result.is_timed()) doubt_unknown_prompts(result);
  choose_headline(work, result);
  if (!result.headline) return;
  const MetricChange& headline = result.metric(*result.headline);
  const bool by_step = is_of_steps(*result.headline);
  const bool has_steps =
      by_step && all_runs(samples, [](const SteppedRun& run) {
        return std::ranges::count_if(run.weights, [](double weight) { return weight > 0; }) > 1;
      });
  result.verdict = headline.verdict;
  result.call_error = work.call_error;
  result.uncompared_share = work.uncompared_share;
  result.other_losses = other_losses(samples, work, result);
  result.evidence = headline.interval ? Evidence::Runs
                    : has_steps       ? Evidence::Steps
                                      : Evidence::Single;
  result.steps_are_guessed = !result.is_timed() && any_run(samples, [](const SteppedRun& run) {
    return run.steps.is_guessed();
  });
  // The rank that was lost may be the one that was slow.
  const bool lacks_ranks =
      !work.ranks_compare && std::ranges::any_of(samples[kAfter], [](const Sample& sample) {
        return world_size(sample[0].run()) > std::ssize(sample);
      });
  result.has_failed_run = work.has_failed;
  result.is_incomplete = work.has_failed || lacks_ranks ||
                         count_of(samples[kAfter], DiagnosticCode::Truncated) > 0 ||
                         lost_share(samples[kAfter], by_step) > 0.01;
}

}  // namespace warpsight
