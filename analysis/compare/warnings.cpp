#include "analysis/compare/warnings.h"

#include <algorithm>
#include <cmath>
#include <set>

#include <fmt/ranges.h>

#include "analysis/gpu_activity.h"
#include "analysis/track_names.h"
#include "analysis/units.h"
#include "storage/model/text.h"

namespace warpsight {
namespace {

using Runs = std::vector<AnalysedRunPtr>;
using Warnings = std::vector<Comparison::Warning>;

std::int64_t count_of(const Runs& runs, std::initializer_list<Trouble> troubles) {
  std::int64_t count = 0;
  for (const AnalysedRunPtr& run : runs) {
    for (const Trouble trouble : troubles) count += run->run->diagnostics.count(trouble);
  }
  return count;
}

// The share of a side's events that are known to be lost. All of them, if the amount is unknown.
double lost_share(const Runs& runs) {
  if (count_of(runs, {Trouble::Truncated}) > 0) return 1;
  double kernels = 0;
  double records = 0;
  for (const AnalysedRunPtr& run : runs) {
    kernels += static_cast<double>(run->totals.of(Kind::Kernel).count.value_or(0));
    records +=
        static_cast<double>(run->run->timeline ? run->totals.events : std::ssize(run->table.rows));
  }
  const auto lost_kernels =
      static_cast<double>(count_of(runs, {Trouble::LaunchWithoutKernel, Trouble::Untimed}));
  const auto dropped = static_cast<double>(count_of(runs, {Trouble::Dropped}));
  return std::max(lost_kernels / std::max(1.0, kernels + lost_kernels),
                  dropped / std::max(1.0, records + dropped));
}

std::set<std::string> device_models(const Runs& runs) {
  std::set<std::string> models;
  for (const AnalysedRunPtr& analysed : runs) {
    const Run& run = *analysed->run;
    if (!run.timeline) {
      for (const Device& device : run.devices) models.insert(device.name);
      continue;
    }
    for (const ProcessId gpu : gpus_of(*run.timeline))
      models.insert(device_model(run, run.timeline->processes[index_of(gpu)]));
  }
  models.erase("");
  return models;
}

// Module loading in the first run of a side, if it is a twentieth of the run or more.
Nanos warm_up_of(const Runs& runs) {
  Nanos loading = 0;
  for (const OpRow& row : runs[0]->table.rows) {
    if (row.name == "Runtime Triggered Module Loading" || row.name == "Lazy Function Loading" ||
        row.name.starts_with("cuModuleLoad") || row.name.starts_with("cuLibraryLoad")) {
      loading += row.cpu_self.value_or(0);
    }
  }
  const Totals& totals = runs[0]->totals;
  return loading >= totals.wall.value_or(totals.cpu_self.value_or(0)) / 20 ? loading : 0;
}

void warn_of_missing_data(const Sides& sides, Warnings& warnings) {
  const auto has_gpu = [](const AnalysedRunPtr& run) { return run->totals.gpu_time.has_value(); };
  const bool any_has_gpu =
      std::ranges::any_of(sides.before, has_gpu) || std::ranges::any_of(sides.after, has_gpu);
  for (const auto& [name, runs] :
       {std::pair("Before", &sides.before), std::pair("After", &sides.after)}) {
    if (any_has_gpu && !std::ranges::all_of(*runs, has_gpu)) {
      warnings.push_back({"missing_gpu_events", fmt::format("{} has no GPU events", name),
                          "Other runs have some. Profile both sides with CUDA activity on."});
    }
    std::set<std::string> reasons;
    for (const AnalysedRunPtr& run : *runs) {
      for (const Diagnostic& diagnostic : run->run->diagnostics.all()) {
        if (severity_of(diagnostic.trouble) == Severity::Info ||
            diagnostic.trouble == Trouble::Repaired)
          continue;
        reasons.insert(fmt::format("{} ({}).", diagnostic.message, format_count(diagnostic.count)));
      }
    }
    if (!reasons.empty())
      warnings.push_back({"data_lost", fmt::format("{} is incomplete", name),
                          fmt::format("{}", fmt::join(reasons, " "))});
  }
}

}  // namespace

std::vector<Comparison::Warning> comparability_warnings(const Sides& sides) {
  Warnings warnings;
  warn_of_missing_data(sides, warnings);

  // A shell lists after.json ahead of before.json.
  const auto is_only_called = [](const Runs& runs, std::string_view word, std::string_view other) {
    const std::string label = to_lower(runs[0]->run->label);
    return contains(label, word) && !contains(label, other);
  };
  if (is_only_called(sides.before, "after", "before") &&
      is_only_called(sides.after, "before", "after")) {
    warnings.push_back({"sides_swapped", "The sides may be swapped",
                        "The first run is called after, and the second before."});
  }
  const auto models_before = device_models(sides.before);
  const auto models_after = device_models(sides.after);
  if (!models_before.empty() && !models_after.empty() && models_before != models_after) {
    warnings.push_back(
        {"different_device", "The devices differ",
         fmt::format("Before ran on {}, and after on {}.", fmt::join(models_before, ", "),
                     fmt::join(models_after, ", "))});
  }
  const auto steps_before = std::ssize(sides.before[0]->steps);
  const auto steps_after = std::ssize(sides.after[0]->steps);
  if (steps_before != steps_after && sides.before[0]->run->timeline &&
      sides.after[0]->run->timeline) {
    warnings.push_back(
        {"different_steps", "The step counts differ",
         fmt::format("Before has {} and after has {}, so their totals do not compare.",
                     format_count(steps_before, "marked step"), steps_after)});
  }
  const Nanos warm_before = warm_up_of(sides.before);
  const Nanos warm_after = warm_up_of(sides.after);
  if (warm_before > 0 || warm_after > 0) {
    const bool both = warm_before > 0 && warm_after > 0;
    const std::string amount =
        both ? fmt::format("{} before and {} after", format_duration(warm_before),
                           format_duration(warm_after))
             : format_duration(warm_before + warm_after);
    warnings.push_back(
        {"warm_up",
         both              ? "Both sides include warm-up"
         : warm_before > 0 ? "Before includes warm-up"
                           : "After includes warm-up",
         fmt::format("Module loading takes {}. Profile after a warm-up step for a fair comparison.",
                     amount)});
  }
  return warnings;
}

bool lost_data_explains(const Sides& sides, const MetricChange& change) {
  if (!change.delta()) return false;
  const bool fell = *change.delta() <= 0;
  const Runs& smaller = fell ? sides.after : sides.before;
  const Runs& larger = fell ? sides.before : sides.after;
  if (*change.delta() != 0 && count_of(larger, {Trouble::SuspectDuration}) > 0) return true;
  const auto high = static_cast<double>(std::max(*change.before, *change.after));
  const double gap = std::abs(static_cast<double>(*change.delta())) / std::max(high, 1.0);
  // What was lost may have been longer than the average, so half the gap is enough.
  const double lost = lost_share(smaller);
  return lost > 0.01 && lost >= gap / 2;
}

}  // namespace warpsight
