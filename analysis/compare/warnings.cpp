#include <algorithm>
#include <set>

#include <fmt/ranges.h>

#include "analysis/compare/stages.h"
#include "analysis/findings/overview.h"
#include "analysis/host/host_activity.h"
#include "analysis/index/gpu_activity.h"
#include "analysis/index/track_names.h"
#include "analysis/names/activities.h"
#include "analysis/ranks/missing_ranks.h"
#include "analysis/run/digest.h"
#include "base/text.h"
#include "base/units.h"

namespace warpsight {
namespace {

using Warnings = std::vector<Comparison::Warning>;
using Phrases = std::set<std::string>;

// What `describe` says of any run of each side.
template <class Describe>
BothSides<Phrases> gather(const Samples& samples, const Describe& describe) {
  BothSides<Phrases> words;
  for (const std::size_t side : kSides) {
    for (const SteppedRun* run : runs_of(samples[side])) describe(*run, words[side]);
    words[side].erase("");
  }
  return words;
}

void device_models(const SteppedRun& stepped, Phrases& models) {
  const Run& run = stepped.run();
  if (run.digest) {
    for (const GpuOverview& gpu : run.digest->overview->gpus) models.insert(gpu.model);
    return;
  }
  if (!run.timeline) {
    for (const Device& device : run.devices) models.insert(device.name);
    return;
  }
  for (const ProcessId gpu : gpus_of(*run.timeline))
    models.insert(device_model(run, run.timeline->processes[index_of(gpu)]));
}

// The profiler's options that slow the host.
void profiler_options(const SteppedRun& run, Phrases& options) {
  const Totals& totals = run.totals();
  if (totals.of(Kind::Python).count > 0) options.insert("Python stacks");
  if (totals.of(Kind::Op).count > 0) options.insert("ops");
  if (run.run().format == "warpsight-recording" && run.run().timeline &&
      !run.timeline().allocations.empty())
    options.insert("memory");
  for (const auto& [key, title] :
       {std::pair("record_shapes", "shapes"), std::pair("profile_memory", "memory")}) {
    const std::string value = find_member(run.run().metadata, key).value_or("");
    if (value == "1" || value == "true") options.insert(title);
  }
}

void losses(const SteppedRun& run, Phrases& reasons) {
  for (const Diagnostic& diagnostic : run.run().diagnostics.all()) {
    if (severity_of(diagnostic.code) != Severity::Info &&
        diagnostic.code != DiagnosticCode::Repaired)
      reasons.insert(fmt::format("{} ({}).", diagnostic.message, format_count(diagnostic.count)));
  }
}

// The set-up in a run, if it is a twentieth of the run's time or more.
Nanos warm_up_in(const SteppedRun& run) {
  const Totals& totals = run.totals();
  Nanos warm_up = 0;
  Nanos all = 0;
  if (run.run().timeline || run.run().digest) {
    warm_up = run.run().digest ? run.run().digest->set_up : run.analysed->host->set_up.total();
    all = run.wall();
  } else {
    for (const OpRow& row : run.analysed->table.rows) {
      if (activity_named(row.name, row.kind) == Activity::Compiling)
        warm_up += row.cpu_self.value_or(0);
    }
    all = totals.cpu_self.value_or(0);
  }
  return warm_up >= all / 20 ? warm_up : 0;
}

void warn_of_missing_data(const Samples& samples, Warnings& warnings) {
  const auto has_gpu = [](const SteppedRun* run) { return run->totals().gpu_time.has_value(); };
  const bool any_has_gpu = std::ranges::any_of(runs_of(samples), has_gpu);
  const BothSides<Phrases> lost = gather(samples, losses);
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

void warn_of_the_runs_given(const Sides& sides, const Samples& samples, Warnings& warnings) {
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
      const Totals& of = sample[0].totals();
      totals.insert({of.wall, of.gpu_time, of.cpu_self});
    }
    const bool has_copy =
        runs_of(samples[side]).size() < (side == kBefore ? sides.before : sides.after).size();
    const bool has_twins =
        totals.size() < samples[side].size() && *totals.begin() != std::array<MaybeNanos, 3>{};
    if (!has_copy && !has_twins) continue;
    warnings.push_back(
        {"repeated_run", fmt::format("{} holds a run twice", kSideNames[side]),
         has_copy ? "It counts once."
                  : "Some runs have the very same totals, so the noise looks smaller than it is."});
  }
  if (ranks.size() > 1) {
    const auto ranks_of = [&samples](std::size_t side) {
      std::set<std::size_t> counts;
      for (const Sample& sample : samples[side]) counts.insert(sample.size());
      return fmt::format("{} rank{}", fmt::join(counts, " or "), *counts.rbegin() == 1 ? "" : "s");
    };
    warnings.push_back(
        {"different_ranks", "The numbers of ranks differ",
         fmt::format("Before has {} and after has {}, so only the figures of a step compare.",
                     ranks_of(kBefore), ranks_of(kAfter))});
  }
}

// One rank is often compared by itself, and on purpose.
void warn_of_partial_jobs(const Samples& samples, Warnings& warnings) {
  for (const std::size_t side : kSides) {
    for (const Sample& sample : samples[side]) {
      std::vector<const Run*> ranks;
      for (const SteppedRun& run : sample) ranks.push_back(&run.run());
      const std::string missing = ranks.size() > 1 ? missing_ranks(ranks) : "";
      if (missing.empty()) continue;
      warnings.push_back({"partial_job", fmt::format("{} is a partial job", kSideNames[side]),
                          fmt::format("The figures are of a part of it: {}.", missing)});
      break;
    }
  }
}

void warn_of_the_set_up(const Samples& samples, Warnings& warnings) {
  const BothSides<Phrases> models = gather(samples, device_models);
  if (!models[kBefore].empty() && !models[kAfter].empty() && models[kBefore] != models[kAfter]) {
    warnings.push_back(
        {"different_device", "The devices differ",
         fmt::format("Before ran on {}, and after on {}.", fmt::join(models[kBefore], ", "),
                     fmt::join(models[kAfter], ", "))});
  }
  if (!all_are_timed(samples)) return;
  const BothSides<Phrases> options = gather(samples, profiler_options);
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
  // Steady steps have no warm-up, and what they compile is a cost like any other.
  if (all_have_steady_steps(samples)) return;
  BothSides<Nanos> most{};
  for (const std::size_t side : kSides) {
    for (const SteppedRun* run : runs_of(samples[side]))
      most[side] = std::max(most[side], warm_up_in(*run));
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

Warnings comparability_warnings(const Sides& sides, const Samples& samples, const WorkCheck& work,
                                bool is_unrelated) {
  Warnings warnings;
  if (is_unrelated) {
    warnings.push_back({"unrelated", "The profiles look unrelated",
                        "They share few ops and kernels. If they do the same job, compare with "
                        "--assume-related."});
  }
  warn_of_missing_data(samples, warnings);
  if (!is_unrelated) warnings.insert(warnings.end(), work.warnings.begin(), work.warnings.end());
  warn_of_the_runs_given(sides, samples, warnings);
  warn_of_partial_jobs(samples, warnings);
  warn_of_the_set_up(samples, warnings);
  warn_of_warm_up(samples, warnings);
  if (any_run(samples, [](const SteppedRun& run) { return run.run().digest != nullptr; })) {
    warnings.push_back({"digests", "These are digests",
                        "Rows are paired by name. Layers and lines of Python need the traces."});
  }
  return warnings;
}

}  // namespace warpsight
