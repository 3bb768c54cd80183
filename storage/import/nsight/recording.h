#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "storage/build/run_builder.h"
#include "storage/import/nsight/memo.h"
#include "storage/import/nsight/tables.h"

namespace warpsight::nsight {

// Stands for a process, thread, stream or other number that a row does not give.
inline constexpr std::int64_t kUnknown = -1;

// Nsight Systems packs a process and a thread into one number, with 24 bits for each.
constexpr std::int64_t pid_in(std::optional<std::int64_t> global_id) {
  return global_id ? *global_id >> 24 & 0xFFFFFF : kUnknown;
}
constexpr std::int64_t tid_in(std::optional<std::int64_t> global_id) {
  return global_id ? *global_id & 0xFFFFFF : kUnknown;
}

// A RunBuilder that speaks in CUPTI's terms: numbered processes, threads, devices and streams.
class Recording {
 public:
  Recording(const Tables& tables, WindowFilter* filter);

  const Tables& tables() const { return tables_; }
  RunBuilder& builder() { return builder_; }
  Run& run() { return builder_.run(); }

  ThreadId host_thread(std::int64_t pid, std::int64_t tid);
  ThreadId stream(std::int64_t pid, std::int64_t device, std::int64_t stream);
  // The string with this id. One that is missing is reported, and gets a name that says so.
  std::string name(std::optional<std::int64_t> string_id);

  // Names count only for what turns out to have events: the tools list all of the machine's.
  void name_process(std::int64_t pid, std::string name) { process_names_[pid] = std::move(name); }
  void name_thread(std::int64_t pid, std::int64_t tid, std::string name) {
    thread_names_[{pid, tid}] = std::move(name);
  }

  // Each process numbers its GPUs from 0, so ranks that see one GPU each all say "device 0".
  void map_device(std::int64_t pid, std::int64_t in_process, std::int64_t on_machine) {
    devices_[{pid, in_process}] = on_machine;
  }
  std::int64_t device(std::int64_t pid, std::int64_t in_process) const;

  // Adds `event` with the given times and arguments. Without times, it counts as a call only.
  void add(EventRecord event, MaybeNanos start, MaybeNanos end, ArgSetId set = kEmptyArgSet,
           std::span<const std::int64_t> own_values = {});
  // Gives `event` the correlation id that joins a call of process `pid` to its GPU work.
  void correlate(EventRecord& event, std::int64_t pid, std::int64_t correlation) const;

  Run finish(Progress& progress) &&;

 private:
  struct Place {
    ThreadId thread{};
    std::int64_t pid = kUnknown;
    std::int64_t number = kUnknown;  // Of the thread or the stream.
  };
  using Pair = std::pair<std::int64_t, std::int64_t>;

  void name_host_threads();
  void name_streams();

  const Tables& tables_;
  RunBuilder builder_;
  bool work_names_its_process_ = true;
  Memo<ThreadId> known_threads_;
  std::vector<Place> host_threads_;
  std::vector<Place> streams_;
  std::map<std::int64_t, std::string> process_names_;
  std::map<Pair, std::string> thread_names_;
  std::map<Pair, std::int64_t> devices_;
};

}  // namespace warpsight::nsight
