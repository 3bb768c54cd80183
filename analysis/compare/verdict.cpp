#include "analysis/compare/verdict.h"

#include <algorithm>
#include <cmath>

#include "analysis/compare/evidence.h"
#include "analysis/compare/lost_data.h"
#include "analysis/compare/step_weights.h"
#include "analysis/statistics.h"

namespace warpsight {
namespace {

bool is_of_steps(MetricKey key) {
  return key == MetricKey::StepTime || key == MetricKey::StepPeriod;
}

class Judge {
 public:
  Judge(const Samples& samples, const WorkCheck& work, Comparison& result)
      : samples_(samples), work_(work), result_(result) {}

  void judge_metric(MetricKey key) {
    MetricChange& change = result_.metrics[index_of(key)];
    change = change_between({values_of(samples_[kBefore], key), values_of(samples_[kAfter], key)});
    judge_figure(change, key);
  }

  void judge_kinds() {
    if (!have_loads(samples_)) return;
    for (const StepKind kind : {StepKind::Prefill, StepKind::Decode, StepKind::Mixed}) {
      MetricChange time =
          change_between({values_of(samples_[kBefore], kind), values_of(samples_[kAfter], kind)});
      if (!time.delta()) continue;
      judge_figure(time, MetricKey::StepTime);
      result_.kinds.push_back({kind, std::move(time), tokens_in_a_step(kind)});
    }
  }

  void choose_headline() {
    for (const MetricKey key : kMetricKeys) {
      const bool may_lead =
          key != MetricKey::StepPeriod && (key != MetricKey::StepTime || work_.steps_are_units);
      if (!result_.headline && may_lead && result_.metric(key).delta()) result_.headline = key;
    }
    // Work that grows between the marks, or moves there, slows the loop as much as work inside
    // them. An engine may only be waiting for requests.
    const std::optional<double> step = result_.metric(MetricKey::StepTime).ratio();
    const std::optional<double> period = result_.metric(MetricKey::StepPeriod).ratio();
    if (result_.headline == MetricKey::StepTime && step && period &&
        std::abs(*period / *step - 1) > 0.05 &&
        all_runs(samples_, [](const SteppedRun& run) { return !run.steps.is_serving; }))
      result_.headline = MetricKey::StepPeriod;
  }

  void find_other_losses() {
    const MetricKey key = *result_.headline;
    const MetricChange& headline = result_.metric(key);
    const auto slower = [this](MetricKey other) {
      return result_.metric(other).verdict == Verdict::Slower ? &result_.metric(other) : nullptr;
    };
    if (const MetricChange* cpu = slower(MetricKey::CpuSelf);
        cpu != nullptr && key == MetricKey::GpuTime)
      add_loss("self CPU time", *cpu->delta(), *cpu->before);
    // Kernels that hide in idle time under a profiler may not hide without one.
    if (const MetricChange* gpu = slower(MetricKey::GpuTime);
        gpu != nullptr && key != MetricKey::GpuTime && headline.verdict != Verdict::Faster)
      add_loss("GPU time", *gpu->delta(), std::max(*gpu->before, timed_before()));
    if (!is_of_steps(key)) return;
    for (const Comparison::OfKind& of : result_.kinds) {
      if (of.time.verdict == Verdict::Slower && result_.kinds.size() > 1)
        add_loss("the time of a " + std::string(step_kind_name(of.kind)) + " step",
                 *of.time.delta(), *of.time.before);
    }
    if (const MetricChange* period = slower(MetricKey::StepPeriod);
        period != nullptr && key == MetricKey::StepTime)
      add_loss("the time between two steps", *period->delta() - *headline.delta(), *period->before);
    if (const MetricChange* wall = slower(MetricKey::Wall)) {
      const double steps = static_cast<double>(samples_[kAfter][0][0].steps.steady_count);
      add_loss("wall time outside the steady steps",
               *wall->delta() -
                   std::max<Nanos>(0, saturated(steps * static_cast<double>(*headline.delta()))),
               *wall->before);
    }
  }

 private:
  bool is_of_equal_work(const MetricChange& change, MetricKey key) const {
    const bool is_slower = change.verdict == Verdict::Slower;
    if (key == MetricKey::TimePerCall) return true;
    if (!is_of_steps(key)) {
      return (key == MetricKey::Wall ? work_.walls_compare : work_.totals_compare) ||
             (is_slower && work_.more_work_is_slower && !work_.has_failed);
    }
    // Fewer calls in a step are a speed-up only if each has become faster too.
    const bool only_does_less = work_.factor < 1 && !is_slower &&
                                change.ratio().value_or(1) / work_.factor > 1 - kUnmeasuredNoise;
    return work_.steps_compare && !only_does_less && (!work_.has_failed || is_slower);
  }

  void judge_figure(MetricChange& change, MetricKey key) const {
    judge(change, result_.min_change);
    const bool lacks_gpu =
        std::ranges::count(result_.warnings, "missing_gpu_events", &Comparison::Warning::code) > 0;
    change.data_missing = lacks_gpu || !is_of_equal_work(change, key) ||
                          lost_data_explains(samples_, change, is_of_steps(key));
    const double noise = change.interval ? 0 : detectable_change(change, result_.min_change);
    const bool may_be_the_ends =
        key == MetricKey::TimePerCall && change.is_called() &&
        std::abs(change.ratio().value_or(1) - 1) <= noise + work_.call_error;
    if (change.data_missing || result_.is_unrelated || may_be_the_ends)
      change.verdict = Verdict::Inconclusive;
  }

  std::optional<double> tokens_in_a_step(StepKind kind) const {
    const SteppedRun& run = samples_[kBefore][0][0];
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

  // All the time that the headline is about, on the before side.
  Nanos timed_before() const {
    const Steps& steps = samples_[kBefore][0][0].steps;
    return is_of_steps(*result_.headline) ? *steps.mean * static_cast<Nanos>(steps.steady_count)
                                          : result_.metric(MetricKey::Wall).before.value_or(0);
  }

  void add_loss(std::string what, Nanos growth, Nanos whole) {
    const double share = share_of(growth, whole);
    if (share > result_.min_change)
      result_.other_losses.push_back({std::move(what), growth, share});
  }

  const Samples& samples_;
  const WorkCheck& work_;
  Comparison& result_;
};

}  // namespace

void judge_metrics(const Samples& samples, const WorkCheck& work, Comparison& result) {
  Judge judge(samples, work, result);
  for (const MetricKey key : kMetricKeys) judge.judge_metric(key);
  judge.judge_kinds();
  judge.choose_headline();
  if (!result.headline) return;
  judge.find_other_losses();
  std::ranges::stable_sort(result.other_losses, std::greater(), &Comparison::Loss::share);
  const MetricChange& headline = result.metric(*result.headline);
  const bool by_step = is_of_steps(*result.headline);
  const bool has_steps =
      by_step && all_runs(samples, [](const SteppedRun& run) {
        return std::ranges::count_if(run.weights, [](double weight) { return weight > 0; }) > 1;
      });
  result.verdict = headline.verdict;
  result.call_error = work.call_error;
  result.evidence = headline.interval ? Evidence::Runs
                    : has_steps       ? Evidence::Steps
                                      : Evidence::Single;
  result.steps_are_guessed =
      !all_runs(samples, [](const SteppedRun& run) { return !run.steps.is_guessed(); });
  result.is_incomplete = work.has_failed || work.is_partly_compared ||
                         count_of(samples[kAfter], Trouble::Truncated) > 0 ||
                         lost_share(samples[kAfter], by_step) > 0.01;
}

}  // namespace warpsight
