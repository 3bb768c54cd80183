#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <utility>

#include "storage/build/gpu_builder.h"
#include "storage/build/keyed_cache.h"
#include "storage/import/nsight/tables.h"

namespace warpsight::nsight {

// Nsight Systems packs a process and a thread into one number, with 24 bits for each.
constexpr std::int64_t pid_in(MaybeInteger global_id) {
  return global_id ? *global_id >> 24 & 0xFFFFFF : kNoNumber;
}
constexpr std::int64_t tid_in(MaybeInteger global_id) {
  return global_id ? *global_id & 0xFFFFFF : kNoNumber;
}

// The run that is being read from a database, with what the readers of its tables share.
class RunDraft {
 public:
  RunDraft(const Tables& tables, WindowFilter* filter) : tables_(tables), gpu_(filter) {}

  const Tables& tables() const { return tables_; }
  GpuBuilder<RunBuilder>& gpu() { return gpu_; }
  Run& run() { return gpu_.run(); }

  // The string with this id. One that is missing is reported, and gets a name that says so.
  std::string name(MaybeInteger string_id);

  // Each process numbers its GPUs from 0, so ranks that see one GPU each all say "device 0".
  void map_device(std::int64_t pid, std::int64_t in_process, std::int64_t on_machine) {
    devices_[{pid, in_process}] = on_machine;
  }
  std::int64_t device(std::int64_t pid, std::int64_t in_process) const;

  // An NVTX range or mark. `domain` is empty for the default one.
  EventTemplate nvtx_event(ThreadId thread, std::string_view text, std::string_view domain);
  void add(const EventTemplate& event, MaybeNanos start, MaybeNanos end,
           std::uint32_t correlation = 0) {
    gpu_.add(event, start, duration_between(start, end), correlation);
  }
  // For a row whose start is in the column `start`, with its end in the next.
  void add(const EventTemplate& event, const Rows& row, int start, std::uint32_t correlation = 0);

  Run finish(Progress& progress) &&;

 private:
  const Tables& tables_;
  GpuBuilder<RunBuilder> gpu_;
  KeyedCache<EventTemplate> nvtx_events_;  // Without their threads and ids.
  std::string nvtx_key_;
  std::set<MaybeInteger> missing_names_;
  std::map<std::pair<std::int64_t, std::int64_t>, std::int64_t> devices_;
};

}  // namespace warpsight::nsight
