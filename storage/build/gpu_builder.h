#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <utility>

#include "storage/build/run_builder.h"
#include "storage/model/typed_args.h"

namespace warpsight {

// Stands for a process, thread, context or stream whose number a source does not give.
inline constexpr std::int64_t kNoNumber = -1;

// For a number of which profilers give 0 when they mean none.
constexpr MaybeInteger if_positive(MaybeInteger number) {
  return number > 0 ? number : std::nullopt;
}

// Negative, which the builders report, if either time is impossible. It never overflows.
MaybeNanos duration_between(MaybeNanos start, MaybeNanos end);

// Keeps Run::devices in order. For a device that is listed already, it only fills in a missing name
// and returns false.
bool add_device(Run& run, std::int64_t index, std::string_view name,
                const DeviceProperties& properties = {});

// All of an event but its times and its correlation id. Making one builds text, so a reader of many
// records keeps them in a KeyedCache.
struct EventTemplate {
  ThreadId thread{};
  SymbolId symbol{};
  Arguments arguments;
  std::uint8_t flags = 0;
  std::uint32_t scope = 0;       // As in EventRecord.
  bool has_correlation = false;  // As the first of its own values.
};

// Builds a run from a profiler's records of numbered processes, threads, devices and streams. It
// gives them the tracks, categories and arguments that PyTorch's traces have, so that runs from all
// sources look alike and compare. `Builder` is RunBuilder or SpillingBuilder.
//
//   const EventTemplate kernel = gpu.work(pid, {.device = 0, .stream = 7, .correlation = 0},
//                                         gpu.symbol(name, Kind::Kernel), LaunchArgs{grid, block});
//   gpu.add(kernel, start, duration, correlation);
template <class Builder>
class GpuBuilder {
 public:
  template <class... Options>
  explicit GpuBuilder(Options&&... options) : builder_(std::forward<Options>(options)...) {}

  Builder& builder() { return builder_; }
  Run& run() { return builder_.run(); }

  ThreadId host_thread(std::int64_t pid, std::int64_t tid);
  // A name counts only for what has a thread in the end: some tools list all of the machine's.
  void name_process(std::int64_t pid, std::string name) { process_names_[pid] = std::move(name); }
  void name_thread(std::int64_t pid, std::int64_t tid, std::string name) {
    thread_names_[{pid, tid}] = std::move(name);
  }

  ProcessId gpu_process(std::int64_t device);
  // A stream's number is unique only within its process and context, so those tell streams apart.
  ThreadId stream(std::int64_t pid, const StreamArgs& place);
  bool has_streams() const { return !gpus_.empty(); }
  bool has_streams(std::int64_t device) const { return gpus_.contains(device); }

  // The category follows from the kind. An API call's name loses its version suffixes.
  SymbolId symbol(std::string_view name, Kind kind);

  // Any event, with the arguments that were written to `args`.
  EventTemplate describe(ThreadId thread, SymbolId symbol, ArgsWriter& args);
  // A call of the runtime or the driver. `result` is 0 for success.
  EventTemplate call(ThreadId thread, std::string_view name, std::int64_t result);
  // An event on a stream. Each of `details` is a struct of typed_args.h. If `place` has a
  // correlation id, add() puts each event's own in its stead.
  template <class... Details>
  EventTemplate work(std::int64_t pid, const StreamArgs& place, SymbolId symbol,
                     const Details&... details) {
    ArgsWriter args;
    append_args(args, place, details...);
    EventTemplate event = describe(stream(pid, place), symbol, args);
    event.has_correlation = place.correlation.has_value();
    return event;
  }

  // An event that lacks a time counts as a call only, and is reported. One that is an instant or
  // unclosed needs no duration.
  void add(const EventTemplate& event, MaybeNanos start, MaybeNanos duration,
           std::uint64_t correlation = 0);

  auto finish(Progress& progress) && {
    name_host_threads();
    name_streams();
    return std::move(builder_).finish(progress);
  }

 private:
  using PidAndTid = std::pair<std::int64_t, std::int64_t>;
  using ThreadsByContext = std::map<std::int64_t, ThreadId>;
  using StreamsByNumber = std::map<std::int64_t, ThreadsByContext>;
  using UsersByPid = std::map<std::int64_t, StreamsByNumber>;

  void name_host_threads();
  void name_streams();

  Builder builder_;
  std::map<PidAndTid, ThreadId> host_threads_;
  std::map<PidAndTid, std::string> thread_names_;
  std::map<std::int64_t, std::string> process_names_;
  std::map<std::int64_t, UsersByPid> gpus_;
};

}  // namespace warpsight
