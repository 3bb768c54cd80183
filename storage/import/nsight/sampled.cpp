#include "storage/import/nsight/sampled.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <unordered_map>

#include "base/text.h"
#include "storage/build/keyed_cache.h"
#include "storage/import/core/samples.h"
#include "storage/import/nsight/devices.h"

namespace warpsight::nsight {
namespace {

// The stack of each sample, by its id.
std::unordered_map<std::int64_t, CallSiteId> read_call_chains(RunDraft& draft) {
  struct Entry {
    std::int64_t sample = 0;
    std::int32_t depth = 0;
    FrameId frame{};
  };
  enum { kSample, kDepth, kSymbol, kModule, kUnresolved };
  Stacks& stacks = draft.gpu().builder().stacks();
  KeyedCache<FrameId> frames;
  std::vector<Entry> entries;
  Rows rows = draft.tables().select("SAMPLING_CALLCHAINS",
                                    {"id", "stackDepth", "symbol", "module", "unresolved"});
  while (rows.next()) {
    // Bare addresses would split a library's time into thousands of frames.
    const bool is_address = rows.number_or(kUnresolved, 0) != 0;
    const MaybeInteger text = rows.number(is_address ? kModule : kSymbol);
    const std::array key = {std::int64_t{is_address}, text.value_or(kNoNumber)};
    const FrameId frame = frames.get(key_bytes(key), [&] {
      const std::string name = draft.name(text);
      return stacks.intern({is_address && !name.starts_with('[')
                                ? '[' + name.substr(name.rfind('/') + 1) + ']'
                                : name});
    });
    // These stand where the unwinder stopped, and would split the callers of one function.
    if (stacks.text(frame) == "[Broken backtraces]" || stacks.text(frame) == "[Max depth]")
      continue;
    entries.push_back(
        {rows.number_or(kSample, 0), static_cast<std::int32_t>(rows.number_or(kDepth, 0)), frame});
  }
  std::ranges::stable_sort(entries, [](const Entry& a, const Entry& b) {
    return a.sample != b.sample ? a.sample < b.sample : a.depth > b.depth;
  });
  std::unordered_map<std::int64_t, CallSiteId> sites;
  for (const Entry& entry : entries) {
    CallSiteId& site = sites.try_emplace(entry.sample, kNoCallSite).first->second;
    const bool repeats_library = site != kNoCallSite && stacks[site].frame == entry.frame &&
                                 stacks.text(entry.frame).starts_with('[');
    if (!repeats_library) site = stacks.intern(CallSite{entry.frame, site});
  }
  return sites;
}

}  // namespace

void read_cpu_samples(RunDraft& draft) {
  enum { kId, kStart, kThread, kCycles };
  if (!draft.tables().has("SAMPLING_CALLCHAINS")) return;
  const std::unordered_map<std::int64_t, CallSiteId> sites = read_call_chains(draft);
  std::vector<StackSample> samples;
  Rows rows = draft.tables().select("COMPOSITE_EVENTS", {"id", "start", "globalTid", "cpuCycles"});
  while (rows.next()) {
    if (rows.number(kCycles) == 0) {
      draft.run().diagnostics.add(DiagnosticCode::Note,
                                  "Stacks that were taken when a thread left its CPU are not read");
    } else if (!rows.number(kStart)) {
      draft.run().diagnostics.add(DiagnosticCode::Dropped, "Samples have no time");
    } else {
      const auto site = sites.find(rows.number_or(kId, kNoNumber));
      samples.push_back({.time = *rows.number(kStart),
                         .thread = draft.gpu().host_thread(pid_in(rows.number(kThread)),
                                                           tid_in(rows.number(kThread))),
                         .call_site = site == sites.end() ? kNoCallSite : site->second});
    }
  }
  add_periodic_samples(draft.gpu().builder(), std::move(samples));
}

void read_gpu_metrics(RunDraft& draft) {
  const Tables& tables = draft.tables();
  if (!tables.has("GPU_METRICS")) return;
  using TypeAndMetric = std::pair<std::int64_t, std::int64_t>;
  std::map<TypeAndMetric, std::string> names;
  for (Rows rows = tables.select("TARGET_INFO_GPU_METRICS", {"typeId", "metricId", "metricName"});
       rows.next();)
    names[{rows.number_or(0, 0), rows.number_or(1, 0)}] = rows.text(2);
  const std::map<std::int64_t, std::int64_t> numbers = nsys_device_numbers(tables);
  std::map<std::int64_t, ProcessId> gpus;
  for (Rows rows = tables.select("GPU_METRICS", {"typeId", "metricId", "timestamp", "value"});
       rows.next();) {
    const TypeAndMetric key{rows.number_or(0, 0), rows.number_or(1, 0)};
    std::string& name = names[key];
    if (name.empty()) name = "metric " + std::to_string(key.second);
    const std::int64_t on_machine = key.first & 0xFF;
    if (!numbers.empty() && !numbers.contains(on_machine)) {
      draft.run().diagnostics.add(DiagnosticCode::Note,
                                  "Metrics of GPUs that the program could not see are not read");
    } else if (!rows.number(2) || !rows.number(3) || !std::isfinite(rows.real(3))) {
      draft.run().diagnostics.add(DiagnosticCode::Dropped, "Counter samples are not numbers", name);
    } else {
      const auto [gpu, is_new] = gpus.try_emplace(on_machine);
      if (is_new)
        gpu->second =
            draft.gpu().gpu_process(numbers.empty() ? on_machine : numbers.at(on_machine));
      draft.gpu().builder().add_sample(gpu->second, name, "value", {*rows.number(2), rows.real(3)});
    }
  }
}

}  // namespace warpsight::nsight
