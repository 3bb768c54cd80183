#include "analysis/memory/memory_profile.h"

#include <algorithm>

#include <fmt/core.h>

#include "analysis/memory/memory_wording.h"
#include "analysis/run/notes.h"
#include "base/text.h"
#include "base/units.h"
#include "storage/model/memory_snapshot.h"

namespace warpsight {
namespace {

void add_notes_of_history(const MemoryProfile& profile, const MemoryPool& pool,
                          std::vector<std::string>& notes) {
  std::int64_t earlier = 0;
  for (const MemoryPool::Block block : pool.blocks) {
    if (pool[block].allocated) break;
    if (pool.sources[block.source].kind == MemoryKind::Unknown) earlier += pool[block].bytes;
  }
  if (earlier > 0 && pool.has_history()) {
    notes.push_back(fmt::format(
        "{} was allocated before the history began, so its lines and kinds are not known. To see "
        "them, begin before the model is built.",
        format_bytes(earlier)));
  }
  if (pool.frees_without_allocation > 0) {
    notes.push_back(
        fmt::format("{} no allocation in the history. Such blocks count from its start.",
                    format_count(pool.frees_without_allocation, "free") +
                        (pool.frees_without_allocation == 1 ? " has" : " have")));
  }
  const bool is_of_profiler = profile.run->format != kSnapshotFormat &&
                              !contains(profile.run->format, "warpsight") && pool.at_start == 0;
  if (is_of_profiler && (pool.is_host() || pool.reserved.empty()))
    notes.emplace_back("What was allocated before the profile began, and stays, is not counted.");
  if (pool.has_history() && growth_marks(pool, profile.steps).size() < kFewestGrowthMarks)
    notes.emplace_back("There are too few steps to tell whether memory grows.");
}

}  // namespace

MemoryProfile memory_profile(RunPtr run, Steps steps, const std::stop_token& stop) {
  MemoryProfile profile{std::move(run), std::move(steps)};
  profile.pools = memory_pools(*profile.run, stop);
  profile.findings = memory_findings(*profile.run, profile.pools, profile.steps);
  return profile;
}

std::string describe_moment(const MemoryProfile& profile, Nanos time) {
  const std::vector<Step>& steps = profile.steps.all;
  const auto step = std::ranges::partition_point(
      steps, [time](const Step& each) { return each.span.end <= time; });
  const bool is_in_step = step != steps.end() && step->span.contains(time);
  return format_duration(time) + (is_in_step ? fmt::format(", in step {}", step->number) : "");
}

std::string memory_headline(const MemoryProfile& profile, const MemoryPool& pool,
                            const MemoryMoment& peak) {
  const std::string size = format_bytes(pool.peak) + describe_shares(pool, peak);
  const std::string reserved = peak.reserved ? format_bytes(*peak.reserved) : "";
  if (!pool.has_history()) {
    return fmt::format("What is allocated on {} comes to {}.{}{}", the_pool(pool), size,
                       peak.reserved ? " The allocator has reserved " + reserved + "." : "",
                       describe_top_line(pool, peak));
  }
  return fmt::format("The peak on {} is {}. It comes at {}{}.{}", the_pool(pool), size,
                     describe_moment(profile, pool.peak_time),
                     peak.reserved ? ", with " + reserved + " reserved" : "",
                     describe_top_line(pool, peak));
}

std::vector<std::string> memory_notes(const MemoryProfile& profile, const MemoryPool& pool) {
  std::vector<std::string> notes;
  for (const Diagnostic& diagnostic : profile.run->diagnostics.all()) {
    const std::string& message = diagnostic.message;
    if (message.starts_with("The program died of SIGKILL") && pool.is_host()) {
      notes.push_back(fmt::format(
          "The program died of SIGKILL, with {} allocated on {}. Linux sends that signal when the "
          "host runs out of memory, but so may a user or a scheduler.",
          format_bytes(pool.at_end), the_pool(pool)));
    } else if (contains(message, "The memory ") || contains(to_lower(message), "allocat")) {
      notes.push_back(describe(diagnostic) + ".");
    }
  }
  add_notes_of_history(profile, pool, notes);
  if (std::ranges::none_of(pool.sources, [](const MemorySource& each) { return !!each.line; })) {
    notes.emplace_back(
        "No allocation has a Python stack. 'warpsight record --memory', torch.profiler's "
        "with_stack=True and _record_memory_history() give them.");
  }
  if (pool.is_host() && pool.has_addresses && !contains(profile.run->format, "nsys"))
    notes.emplace_back(
        "On the CPU only PyTorch's tensors count, and not Python's or NumPy's memory.");
  return notes;
}

}  // namespace warpsight
