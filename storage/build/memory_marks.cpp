#include "storage/build/memory_marks.h"

#include <algorithm>
#include <map>
#include <utility>

#include "base/merge_runs.h"
#include "storage/build/allocation_log.h"
#include "storage/build/linking.h"
#include "storage/model/typed_args.h"

namespace warpsight {
namespace {

struct MemoryMark {
  Nanos time = 0;
  EventId event{};
  ThreadId thread{};
};

std::vector<MemoryMark> memory_marks_of(const Timeline& timeline) {
  const std::optional<StringId> usual = timeline.strings.find("[memory]");
  const std::optional<StringId> failed = timeline.strings.find("[OutOfMemory]");
  std::vector<MemoryMark> marks;
  if (!usual && !failed) return marks;
  for (const Track& track : timeline.tracks) {
    for (const EventId event : track.events) {
      const StringId name = timeline.symbol(event).name;
      if ((name == usual || name == failed) && !timeline.has_flag(event, kUntimed))
        marks.push_back({timeline.start(event), event, track.thread});
    }
  }
  sort_by_merging_runs(marks.begin(), marks.end(),
                       [](const MemoryMark& a, const MemoryMark& b) { return a.time < b.time; });
  return marks;
}

}  // namespace

void read_memory_marks(Timeline& timeline, Diagnostics& diagnostics) {
  if (!timeline.allocations.empty()) return;
  const auto keep = [&timeline](const Allocation& made) { timeline.allocations.push_back(made); };
  std::map<std::pair<ProcessId, std::int32_t>, AllocationLog> logs;
  ArgsReader<MemoryArgs> reader(timeline);
  for (const MemoryMark& mark : memory_marks_of(timeline)) {
    const MemoryArgs& args = reader.of(mark.event);
    if (!args.device_type || args.bytes.value_or(0) == 0 || args.bytes == INT64_MIN) continue;
    const std::int32_t device = args.device_type == MemoryArgs::kCpu
                                    ? Allocation::kHost
                                    : static_cast<std::int32_t>(std::clamp<std::int64_t>(
                                          args.device.value_or(0), 0, INT32_MAX));
    const ProcessId process = timeline.threads[index_of(mark.thread)].process;
    auto log = logs.find({process, device});
    if (log == logs.end())
      log = logs.try_emplace({process, device}, device, mark.thread, keep).first;
    const AllocationLog::Request request{mark.time, mark.thread,
                                         static_cast<std::uint64_t>(args.address.value_or(0)),
                                         std::abs(*args.bytes)};
    const AllocationLog::Totals totals{args.total_allocated, args.total_reserved};
    if (timeline.name(mark.event) != "[memory]") {
      log->second.fail(request, std::nullopt, totals);
    } else if (args.bytes > 0) {
      log->second.allocate(request, totals);
    } else {
      log->second.release(request, totals);
    }
  }
  if (logs.empty()) return;
  for (auto& entry : logs) entry.second.finish(diagnostics);
  std::ranges::stable_sort(timeline.allocations, {}, &Allocation::allocated);
  link_allocations(timeline);
}

}  // namespace warpsight
