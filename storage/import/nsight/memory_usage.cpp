#include "storage/import/nsight/memory_usage.h"

#include <algorithm>
#include <vector>

#include "storage/build/allocation_log.h"

namespace warpsight::nsight {
namespace {

struct MemoryUse {
  AllocationLog::Request request;
  std::int64_t pid = 0;
  std::int64_t correlation = 0;
  std::int32_t device = 0;
  bool is_release = false;
};

std::vector<MemoryUse> memory_uses(RunDraft& draft) {
  enum { kStart, kPid, kDevice, kAddress, kBytes, kKind, kOperation, kCorrelation };
  constexpr std::int64_t kPinned = 1;  // It and pageable memory, which is 0, are the host's.
  std::vector<MemoryUse> uses;
  Rows rows = draft.tables().select("CUDA_GPU_MEMORY_USAGE_EVENTS",
                                    {"start", "globalPid", "deviceId", "address", "bytes",
                                     "memKind", "memoryOperationType", "correlationId"});
  while (rows.next()) {
    const std::int64_t pid = pid_in(rows.number(kPid));
    const std::int64_t gpu =
        std::clamp<std::int64_t>(draft.device(pid, rows.number_or(kDevice, 0)), 0, INT32_MAX);
    // The log counts a missing time or size as impossible.
    uses.push_back({{.time = rows.number_or(kStart, INT64_MAX),
                     .address = static_cast<std::uint64_t>(rows.number_or(kAddress, 0)),
                     .bytes = rows.number_or(kBytes, -1)},
                    pid,
                    rows.number_or(kCorrelation, 0),
                    rows.number_or(kKind, kPinned + 1) <= kPinned ? Allocation::kHost
                                                                  : static_cast<std::int32_t>(gpu),
                    rows.number(kOperation) == 1});
  }
  std::ranges::stable_sort(uses, {}, [](const MemoryUse& use) { return use.request.time; });
  return uses;
}

}  // namespace

void read_memory_usage(RunDraft& draft) {
  std::vector<MemoryUse> uses = memory_uses(draft);
  if (uses.empty()) return;
  // Only its call says which thread allocated, and so in which range.
  std::map<std::pair<std::int64_t, std::int64_t>, std::int64_t> tids;
  for (const MemoryUse& use : uses) tids[{use.pid, use.correlation}] = use.pid;
  Rows calls = draft.tables().select("CUPTI_ACTIVITY_KIND_RUNTIME", {"globalTid", "correlationId"});
  while (calls.next()) {
    const auto found = tids.find({pid_in(calls.number(0)), calls.number_or(1, kNoNumber)});
    if (found != tids.end()) found->second = tid_in(calls.number(0));
  }
  const AllocationLog::Sink keep = [&draft](const Allocation& made) {
    draft.gpu().builder().add_allocation(made);
  };
  std::map<std::pair<std::int64_t, std::int32_t>, AllocationLog> logs;
  for (MemoryUse& use : uses) {
    use.request.thread = draft.gpu().host_thread(use.pid, tids[{use.pid, use.correlation}]);
    AllocationLog& log =
        logs.try_emplace({use.pid, use.device}, use.device, use.request.thread, keep).first->second;
    use.is_release ? log.release(use.request) : log.allocate(use.request);
  }
  for (auto& entry : logs) entry.second.finish(draft.run().diagnostics);
}

}  // namespace warpsight::nsight
