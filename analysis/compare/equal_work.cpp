
#include <algorithm>
#include <cmath>
#include <set>

#include <fmt/ranges.h>

#include "analysis/compare/call_factor.h"
#include "analysis/compare/recorded_side.h"
#include "analysis/compare/stages.h"
#include "analysis/compare/step_weights.h"
#include "analysis/names/name_keys.h"
#include "analysis/run/run_state.h"
#include "base/units.h"
#include "storage/model/memory_snapshot.h"
#include "storage/model/run_facts.h"

namespace warpsight {
namespace {

bool differs(const std::optional<CallFactor>& calls, double by) {
  return calls && std::abs(std::log(calls->factor)) > by;
}

std::string format_mean(double count) {
  return format_count(std::llround(count));
}

// "After has 0.5 times as many calls of nearly everything (gemm: 80 → 40)"
std::string describe(const CallFactor& calls, std::string_view where) {
  return fmt::format("After has {:.3g} times as many calls of nearly everything{} ({}: {} → {})",
                     calls.factor, where, calls.short_name, format_mean(calls.calls[kBefore]),
                     format_mean(calls.calls[kAfter]));
}

class WorkChecker {
 public:
  explicit WorkChecker(Samples& samples)
      : samples_(samples), before_(samples[kBefore][0][0]), after_(samples[kAfter][0][0]) {}

  WorkCheck check() && {
    std::set<std::size_t> ranks;
    for (const std::vector<Sample>& side : samples_) {
      for (const Sample& sample : side) ranks.insert(sample.size());
    }
    result_.ranks_compare = result_.totals_compare = ranks.size() == 1;
    check_endings();
    if (result_.steps_compare) {
      total_ = call_factor(samples_, CallsIn::Run);
      // Kernels that a trace has lost were still run.
      if (differs(total_, 0.03) && lost_kernels_explain(*total_)) total_.reset();
      all_have_steady_steps(samples_) ? check_steps() : check_totals();
    }
    result_.walls_compare &= result_.totals_compare;
    return std::move(result_);
  }

 private:
  void warn(std::string title, std::string message, std::string_view code = "different_work") {
    result_.warnings.push_back({code, std::move(title), std::move(message)});
  }

  bool lost_kernels_explain(const CallFactor& calls) const {
    const double missing = 1 - std::min(calls.factor, 1 / calls.factor);
    return lost_kernel_share(*(calls.factor < 1 ? after_ : before_).analysed) > missing / 2;
  }
  bool is_known_window() const {
    return any_run(samples_, [](const SteppedRun& run) { return is_fixed_window(run.run()); });
  }

  void check_endings() {
    if (any_run(samples_,
                [](const SteppedRun& run) { return run.run().format == kSnapshotFormat; })) {
      result_.totals_compare = result_.steps_compare = false;
      warn("A memory snapshot does not time a program", "Its length is only that of its history.");
    }
    BothSides<bool> captures{};
    for (const std::size_t side : kSides) {
      std::string failure;
      for (const SteppedRun* run : runs_of(samples_[side])) {
        if (const std::string own = failure_of(run->run()); !own.empty() && failure.empty())
          failure = own + ", so it may not have done its work";
        if (const auto next = find_member(run->run().metadata, kNextFailureKey);
            next && failure.empty())
          failure = *next + " in another run, which was not kept";
        captures[side] |= is_graph_capture(*run->analysed);
      }
      if (failure.empty()) continue;
      result_.has_failed = true;
      result_.totals_compare = false;
      warn(fmt::format("{} failed", kSideNames[side]), fmt::format("The program {}.", failure));
    }
    if (captures[kBefore] == captures[kAfter]) return;
    result_.totals_compare = result_.steps_compare = false;
    warn(fmt::format("{} is the capture of a graph",
                     kSideNames[captures[kAfter] ? kAfter : kBefore]),
         "Its launches were recorded and did not run. Compare two replays.");
  }

  // False if the runs have unequal numbers of steps.
  bool check_step_counts() {
    BothSides<std::set<std::int64_t>> counts;
    std::set<std::int64_t> all;
    for (const std::size_t side : kSides) {
      for (const SteppedRun* run : runs_of(samples_[side])) {
        // Whether a step at either end is whole can turn on noise, so those count too.
        const std::vector<Step>& steps = run->steps.all;
        const bool ends_in_stub = !steps.empty() && steps.back().state == StepState::Partial &&
                                  steps.back().time() < run->steps.median.value_or(0) / 2;
        if (!steps.empty()) counts[side].insert(std::ssize(steps) - (ends_in_stub ? 1 : 0));
      }
      all.insert(counts[side].begin(), counts[side].end());
    }
    if (all.size() <= 1) return true;
    const auto list = [](const std::set<std::int64_t>& numbers) {
      return numbers.empty() ? "no" : fmt::format("{}", fmt::join(numbers, " or "));
    };
    result_.totals_compare = false;
    warn("The step counts differ",
         fmt::format("Before has {} steps and after has {}, so their totals do not compare.",
                     list(counts[kBefore]), list(counts[kAfter])),
         "different_steps");
    return false;
  }

  // Attention costs by the length of the context, which is no part of a step's load.
  void check_contexts() {
    BothSides<double> means{};
    for (const std::size_t side : kSides) {
      const SteppedRun& run = samples_[side][0][0];
      for (std::size_t i = 0; i < run.weights.size(); ++i) {
        const Step& step = run.steps.all[i];
        means[side] += run.weights[i] * static_cast<double>(step.context.value_or(0));
        result_.knows_prompts &=
            run.weights[i] == 0 || step.load.tokens || step.load.kind == StepKind::Decode;
      }
    }
    if (!result_.knows_prompts)
      warn("The lengths of the prompts are unknown",
           "The marks do not give them. So a change is called only if decode steps show it.");
    const auto [least, most] = std::minmax(means[kBefore], means[kAfter]);
    if (least == 0 || most < 1.25 * least) return;
    result_.steps_compare = result_.totals_compare = false;
    warn("The contexts differ in length",
         fmt::format(
             "A step attends to {} tokens before and {} after. Give both sides the same requests.",
             format_mean(means[kBefore]), format_mean(means[kAfter])));
  }

  void check_slow_steps() {
    for (const SteppedRun* run : runs_of(samples_)) {
      const Nanos excess = std::ranges::max(run->steps.all, {}, &Step::excess).excess;
      const auto fewest = std::min(before_.steps.steady_count, after_.steps.steady_count);
      result_.step_error = std::max(result_.step_error, excess / static_cast<Nanos>(fewest));
    }
    if (result_.step_error > *before_.steps.mean / 20) {
      result_.warnings.back().message +=
          fmt::format(" One slow step more or less moves step time by {}.",
                      format_duration(result_.step_error));
    }
  }

  void check_loads() {
    const double share = compared_share(samples_);
    result_.steps_compare = share >= 0.5;
    result_.uncompared_share = 1 - share;
    check_contexts();
    const bool has_one_mix = have_one_mix(samples_);
    if (has_one_mix) check_step_counts();
    if (has_one_mix && share > 0.99) return;
    result_.totals_compare = false;
    warn("The batches differ",
         share == 0 ? "No step has one of the same kind and size on the other side."
         : share > 0.99
             ? "Steps are compared at equal kind and batch, in the before side's mix."
             : fmt::format("Steps are compared at equal kind and batch, which leaves out up "
                           "to {} of a side's time.",
                           format_share(1 - share)));
  }

  void check_steps() {
    result_.is_window = is_known_window();
    result_.walls_compare = !result_.is_window;
    if (have_loads(samples_)) return check_loads();
    const std::optional<CallFactor> step = call_factor(samples_, CallsIn::Step);
    if (differs(step, 0.15) && total_ && !differs(total_, 0.03)) {
      result_.steps_compare = result_.steps_are_units = false;
      return warn(
          "The steps differ in size",
          describe(*step, " in a step") + ", and as many in all. So whole runs are compared.");
    }
    const bool counts_agree = check_step_counts();
    if (!counts_agree) check_slow_steps();
    if (differs(step, 0.08)) {
      result_.factor = step->factor;
      result_.totals_compare = false;
      warn("The steps do unequal work", describe(*step, " in a step") + ".");
    } else if (counts_agree && differs(total_, 0.08)) {
      result_.totals_compare = false;
      warn("The runs hold unequal work", describe(*total_, "") + ", so only their steps compare.");
    }
  }

  // Two runs that last equally long and hold unequal work were most likely cut by a clock.
  bool walls_are_equal() const {
    const Nanos first = before_.wall();
    return all_runs(samples_, [first](const SteppedRun& run) {
      return std::abs(run.wall() - first) <= first / 100;
    });
  }

  void check_totals() {
    const bool is_window = all_are_timed(samples_) &&
                           (is_known_window() || (differs(total_, 0.03) && walls_are_equal()));
    if (is_window) return check_windows();
    if (all_are_timed(samples_) && !check_step_counts()) return;
    if (differs(total_, 0.03)) {
      result_.totals_compare = false;
      result_.more_work_is_slower = total_->factor > 1 && !recorded_side(before_.run()).empty();
      warn("The runs hold unequal work",
           describe(*total_, "") + ". Give both the same work, or mark their steps.");
    } else if (all_are_timed(samples_) &&
               before_.steps.mean.has_value() != after_.steps.mean.has_value()) {
      warn(fmt::format("Only {} has steady steps", before_.steps.mean ? "before" : "after"),
           "Whole runs are compared. Check that both do the same work.", "steps_on_one_side");
    }
  }

  void check_windows() {
    result_.walls_compare = false;
    result_.totals_compare &= total_ && !differs(total_, 0.01);
    if (!total_ || result_.has_failed || !result_.ranks_compare) {
      return warn(
          "The runs are windows of fixed length",
          "They have no steps, and their calls do not show how much work each did. Mark the "
          "steps, or record whole runs.");
    }
    const std::string key = plain_name(total_->name, total_->kind);
    for (SteppedRun* run : runs_to_change(samples_)) {
      for (const OpRow& row : run->analysed->table.rows) {
        if (row.kind == total_->kind && plain_name(row.name, row.kind) == key)
          run->calls = run->calls.value_or(0) + row.calls.value_or(0);
      }
    }
    result_.call_error = 2 / std::ranges::min(total_->calls);
    warn("The runs are windows of fixed length",
         fmt::format(
             "Their wall time is compared per call of {}, which has {} calls before and {} after.",
             total_->short_name, format_mean(total_->calls[kBefore]),
             format_mean(total_->calls[kAfter])));
  }

  Samples& samples_;
  const SteppedRun& before_;  // The first run of each side.
  const SteppedRun& after_;
  std::optional<CallFactor> total_;
  WorkCheck result_;
};

}  // namespace

WorkCheck check_work(Samples& samples) {
  return WorkChecker(samples).check();
}

}  // namespace warpsight
