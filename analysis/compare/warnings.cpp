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
using Words = std::set<std::string>;

constexpr BothSides<std::string_view> kSideNames = {"Before", "After"};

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

// What `describe` says of any run of each side.
template <class Describe>
BothSides<Words> gather(const Samples& samples, const Describe& describe) {
  BothSides<Words> words;
  for (const std::size_t side : kSides) {
    for (const SteppedRun* run : runs_of(samples[side])) describe(*run, words[side]);
    words[side].erase("");
  }
  return words;
}

void device_models(const SteppedRun& stepped, Words& models) {
  const Run& run = stepped.run();
  if (!run.timeline) {
    for (const Device& device : run.devices) models.insert(device.name);
    return;
  }
  for (const ProcessId gpu : gpus_of(*run.timeline))
    models.insert(device_model(run, run.timeline->processes[index_of(gpu)]));
}

// Each of these slows the host.
void profiler_options(const SteppedRun& run, Words& options) {
  const Totals& totals = run.analysed->totals;
  if (totals.of(Kind::Python).count > 0) options.insert("Python stacks");
  if (totals.of(Kind::Op).count > 0) options.insert("ops");
  for (const auto& [key, title] :
       {std::pair("record_shapes", "shapes"), std::pair("profile_memory", "memory")}) {
    const std::string value = find_member(run.run().metadata, key).value_or("");
    if (value == "1" || value == "true") options.insert(title);
  }
}

void losses(const SteppedRun& run, Words& reasons) {
  for (const Diagnostic& diagnostic : run.run().diagnostics.all()) {
    if (severity_of(diagnostic.trouble) != Severity::Info &&
        diagnostic.trouble != Trouble::Repaired)
      reasons.insert(fmt::format("{} ({}).", diagnostic.message, format_count(diagnostic.count)));
  }
}

// Set-up in the time that is compared, if it is a twentieth of that time or more.
Nanos warm_up_in(const SteppedRun& run, bool compares_steps) {
  const Totals& totals = run.analysed->totals;
  Nanos warm_up = 0;
  Nanos all = 0;
  if (compares_steps) {
    for (const Interval step : run.steady) {
      warm_up += run.host->warm_up.coverage().within(step);
      all += step.length();
    }
  } else if (run.run().timeline) {
    warm_up = run.host->warm_up.coverage().total();
    all = run.timeline().wall;
  } else {
    for (const OpRow& row : run.analysed->table.rows) {
      if (activity_named(row.name, row.kind) == Activity::WarmUp)
        warm_up += row.cpu_self.value_or(0);
    }
    all = totals.cpu_self.value_or(0);
  }
  return warm_up >= all / 20 ? warm_up : 0;
}

void warn_of_missing_data(const Samples& samples, Warnings& warnings) {
  const auto has_gpu = [](const SteppedRun* run) {
    return run->analysed->totals.gpu_time.has_value();
  };
  const bool any_has_gpu =
      !all_runs(samples, [&](const SteppedRun& run) { return !has_gpu(&run); });
  const BothSides<Words> lost = gather(samples, losses);
  for (const std::size_t side : kSides) {
    if (any_has_gpu && !std::ranges::all_of(runs_of(samples[side]), has_gpu)) {
      warnings.push_back({"missing_gpu_events",
                          fmt::format("{} has no GPU events", kSideNames[side]),
                          "Other runs have some. Profile both sides with CUDA activity on."});
    }
    if (!lost[side].empty()) {
      warnings.push_back({"data_lost", fmt::format("{} is incomplete", kSideNames[side]),
                          fmt::format("{}", fmt::join(lost[side], " "))});
    }
  }
}

void warn_of_the_runs_given(const Samples& samples, Warnings& warnings) {
  // A shell lists after.json ahead of before.json.
  const auto is_only_called = [&](std::size_t side, std::string_view word, std::string_view other) {
    const std::string label = to_lower(samples[side][0][0].run().label);
    return contains(label, word) && !contains(label, other);
  };
  if (is_only_called(kBefore, "after", "before") && is_only_called(kAfter, "before", "after")) {
    warnings.push_back({"sides_swapped", "The sides may be swapped",
                        "The first run is called after, and the second before."});
  }
  std::set<std::size_t> ranks;
  for (const std::size_t side : kSides) {
    std::set<std::array<MaybeNanos, 3>> totals;
    for (const Sample& sample : samples[side]) {
      ranks.insert(sample.size());
      const Totals& of = sample[0].analysed->totals;
      totals.insert({of.wall, of.gpu_time, of.cpu_self});
    }
    if (totals.size() < samples[side].size() && *totals.begin() != std::array<MaybeNanos, 3>{}) {
      warnings.push_back(
          {"repeated_run", fmt::format("{} holds a run twice", kSideNames[side]),
           "Some runs have the very same totals, so the noise looks smaller than it is."});
    }
  }
  if (ranks.size() > 1) {
    warnings.push_back({"different_ranks", "The numbers of ranks differ",
                        fmt::format("The jobs have {} ranks, so only step time compares.",
                                    fmt::join(ranks, " and "))});
  }
}

void warn_of_the_set_up(const Samples& samples, Warnings& warnings) {
  const BothSides<Words> models = gather(samples, device_models);
  if (!models[kBefore].empty() && !models[kAfter].empty() && models[kBefore] != models[kAfter]) {
    warnings.push_back(
        {"different_device", "The devices differ",
         fmt::format("Before ran on {}, and after on {}.", fmt::join(models[kBefore], ", "),
                     fmt::join(models[kAfter], ", "))});
  }
  if (!all_runs(samples, [](const SteppedRun& run) { return run.run().timeline.has_value(); }))
    return;
  const BothSides<Words> steps = gather(samples, [](const SteppedRun& run, Words& counts) {
    const bool is_known = !run.found.steps.empty();
    if (is_known) counts.insert(format_count(run.whole_steps()));
  });
  Words all_counts = steps[kBefore];
  all_counts.insert(steps[kAfter].begin(), steps[kAfter].end());
  if (all_counts.size() > 1) {
    const auto list = [](const Words& counts) {
      return counts.empty() ? "no" : fmt::format("{}", fmt::join(counts, " or "));
    };
    warnings.push_back(
        {"different_steps", "The step counts differ",
         fmt::format("Before has {} steps and after has {}, so their totals do not compare.",
                     list(steps[kBefore]), list(steps[kAfter]))});
  } else if (samples[kBefore][0][0].steady.empty() != samples[kAfter][0][0].steady.empty()) {
    const std::size_t side = samples[kBefore][0][0].steady.empty() ? kAfter : kBefore;
    warnings.push_back({"steps_on_one_side",
                        fmt::format("Only {} has marked steps", to_lower(kSideNames[side])),
                        "Whole runs are compared. Check that both do the same work."});
  }
  const BothSides<Words> options = gather(samples, profiler_options);
  std::vector<std::string> differences;
  for (const std::size_t side : kSides) {
    for (const std::string& option : options[side]) {
      if (!options[1 - side].contains(option))
        differences.push_back(
            fmt::format("Only {} records {}.", to_lower(kSideNames[side]), option));
    }
  }
  if (!differences.empty()) {
    warnings.push_back(
        {"different_options", "The profiler's options differ",
         fmt::format("{} Recording more slows the host.", fmt::join(differences, " "))});
  }
}

void warn_of_warm_up(const Samples& samples, Warnings& warnings) {
  const bool compares_steps =
      all_runs(samples, [](const SteppedRun& run) { return !run.steady.empty(); });
  BothSides<Nanos> most{};
  for (const std::size_t side : kSides) {
    for (const SteppedRun* run : runs_of(samples[side]))
      most[side] = std::max(most[side], warm_up_in(*run, compares_steps));
  }
  const auto [before, after] = most;
  if (before == 0 && after == 0) return;
  const bool both = before > 0 && after > 0;
  const std::string amount =
      both ? fmt::format("{} before and {} after", format_duration(before), format_duration(after))
           : format_duration(before + after);
  warnings.push_back(
      {"warm_up",
       both         ? "Both sides include warm-up"
       : before > 0 ? "Before includes warm-up"
                    : "After includes warm-up",
       fmt::format(
           "Loading and set-up take {}. Profile after a warm-up step for a fair comparison.",
           amount)});
}

}  // namespace

Warnings comparability_warnings(const Samples& samples, bool is_unrelated) {
  Warnings warnings;
  if (is_unrelated) {
    warnings.push_back({"unrelated", "The profiles look unrelated",
                        "They share few ops and kernels. If they do the same job, compare with "
                        "--assume-related."});
  }
  warn_of_missing_data(samples, warnings);
  warn_of_the_runs_given(samples, warnings);
  warn_of_the_set_up(samples, warnings);
  warn_of_warm_up(samples, warnings);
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
