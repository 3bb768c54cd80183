#include "collector/read/memory_events.h"

#include <deque>
#include <queue>
#include <unordered_map>

#include "base/text.h"
#include "storage/build/allocation_log.h"

namespace warpsight::spool {
namespace {

// Gives the calls of PyTorch's allocators in one stream.
class AllocatorCalls {
 public:
  AllocatorCalls(const SurveyedProcess& process, const SurveyedStream& stream, RunDraft& draft)
      : process_(process), stream_(stream), draft_(draft), cursor_(*stream.bytes) {}

  // Says whether there is another.
  bool advance() {
    while (std::optional<Record> next = cursor_.next()) {
      header_ = next->header;
      if (header_.type == Type::Memory || has_failed()) {
        call_ = next->take<Memory>();
        device_free_ = next->take<DeviceFree>().bytes;
        return true;
      }
      if (header_.type == Type::Thread) {
        tid_ = next->take<Thread>().tid;
        thread_.reset();
      }
    }
    return false;
  }

  const Memory& call() const { return call_; }
  bool has_failed() const { return header_.type == Type::OutOfMemory; }
  std::int64_t device_free() const { return device_free_; }

  AllocationLog::Request request() {
    if (!thread_) thread_ = draft_.host_thread(process_, tid_);
    forget_if_full(call_sites_);
    const auto [entry, is_new] = call_sites_.try_emplace(header_.value);
    if (is_new)
      entry->second = draft_.builder().stacks().parse(valid_utf8(stream_.name(header_.value)));
    return {draft_.survey().clock.at(call_.time), *thread_, call_.address,
            std::abs(std::max(call_.bytes, -INT64_MAX)), entry->second};
  }

 private:
  const SurveyedProcess& process_;
  const SurveyedStream& stream_;
  RunDraft& draft_;
  StreamCursor cursor_;
  Header header_{};
  Memory call_{};
  std::int64_t device_free_ = -1;
  std::uint64_t tid_ = 0;
  std::optional<ThreadId> thread_;
  std::unordered_map<NameId, CallSiteId> call_sites_;
};

class MemoryReader {
 public:
  MemoryReader(const SurveyedProcess& process, RunDraft& draft, const Progress& progress)
      : process_(process),
        draft_(draft),
        progress_(progress),
        extent_(draft.extent().value_or(Interval{0, kMaxTime})) {}

  void read() {
    read_pytorch();
    read_driver();
    for (auto& entry : logs_) entry.second.finish(draft_.diagnostics());
    // A program frees everything as it exits. That is not part of the run.
    for (Allocation& allocation : freed_late_) {
      if (*allocation.freed > last_made_) allocation.freed.reset();
      draft_.builder().add_allocation(allocation);
    }
  }

 private:
  void keep(const Allocation& allocation) {
    if (allocation.freed && *allocation.freed < extent_.begin) return;
    if (allocation.allocated) last_made_ = std::max(last_made_, *allocation.allocated);
    if (allocation.freed > extent_.end) return freed_late_.push_back(allocation);
    draft_.builder().add_allocation(allocation);
  }

  std::int32_t device_of(std::int64_t own_number) const {
    if (own_number < 0) return Allocation::kHost;
    const auto known = process_.devices.find(static_cast<std::uint32_t>(own_number));
    return static_cast<std::int32_t>(std::min<std::int64_t>(
        known == process_.devices.end() ? own_number : known->second.index, INT32_MAX));
  }

  AllocationLog& log_of(std::int32_t device, ThreadId thread) {
    if (const auto known = logs_.find(device); known != logs_.end()) return known->second;
    return logs_.try_emplace(device, device, thread, [this](const Allocation& made) { keep(made); })
        .first->second;
  }

  // A program whose capture could have begun again goes on reporting.
  Ticks end_of_capture() const {
    constexpr Nanos kLateEvents = 100'000'000;  // CUPTI follows the gate with a delay.
    const Survey& survey = draft_.survey();
    const bool ends_paused = !survey.pauses.empty() &&
                             survey.clock.at(survey.pauses.back()) + kLateEvents >= extent_.end;
    return ends_paused ? survey.pauses.back() : ~Ticks{0};
  }

  // A block may be freed on another thread, so all streams are read in the order of time.
  void read_pytorch() {
    std::deque<AllocatorCalls> streams;
    const auto is_later = [](const AllocatorCalls* a, const AllocatorCalls* b) {
      return a->call().time > b->call().time;
    };
    std::priority_queue<AllocatorCalls*, std::vector<AllocatorCalls*>, decltype(is_later)> waiting;
    for (const SurveyedStream& stream : process_.streams) {
      if (stream.has_memory_records && streams.emplace_back(process_, stream, draft_).advance())
        waiting.push(&streams.back());
    }
    const Ticks last_wanted = end_of_capture();
    for (std::size_t count = 0; !waiting.empty(); ++count) {
      if (count % 65536 == 0) progress_.check();
      AllocatorCalls* earliest = waiting.top();
      waiting.pop();
      if (earliest->call().time > last_wanted) break;
      take(*earliest);
      if (earliest->advance()) waiting.push(earliest);
    }
  }

  void take(AllocatorCalls& calls) {
    const Memory& call = calls.call();
    const AllocationLog::Request request = calls.request();
    AllocationLog& log = log_of(device_of(call.device), request.thread);
    const AllocationLog::Totals totals{call.allocated, call.reserved};
    if (calls.has_failed()) {
      if (request.time >= extent_.begin) log.fail(request, calls.device_free(), totals);
    } else if (call.bytes > 0) {
      log.allocate(request, totals);
    } else if (call.bytes < 0) {
      log.release(request, totals);
    }
  }

  template <class Visit>
  void visit_cupti_records(Type type, const Visit& visit) const {
    for (const SurveyedStream& stream : process_.streams) {
      if (!stream.has_cupti_records || !stream.has_memory_records) continue;
      progress_.check();
      for (StreamCursor cursor(*stream.bytes); std::optional<Record> record = cursor.next();) {
        if (record->header.type == type) visit(*record);
      }
    }
  }

  void read_driver() {
    std::vector<DriverMemory> calls;
    std::unordered_map<std::uint32_t, std::uint32_t> tids;  // By correlation id.
    visit_cupti_records(Type::DriverMemory, [&](Record record) {
      const auto call = record.take<DriverMemory>();
      if (logs_.contains(device_of(call.device))) return;
      calls.push_back(call);
      tids[call.correlation] = process_.record.pid;
    });
    if (calls.empty()) return;
    visit_cupti_records(Type::Call, [&](Record record) {
      const auto call = record.take<Call>();
      if (const auto found = tids.find(call.correlation); found != tids.end())
        found->second = call.tid;
    });
    std::ranges::stable_sort(calls, {}, &DriverMemory::time);
    for (const DriverMemory& call : calls) {
      const AllocationLog::Request request{
          process_.cupti_clock.at(call.time), draft_.host_thread(process_, tids[call.correlation]),
          call.address, std::abs(std::max(call.bytes, -INT64_MAX))};
      // These go on after capture has ended.
      if (request.time > extent_.end) break;
      AllocationLog& log = log_of(device_of(call.device), request.thread);
      call.bytes > 0 ? log.allocate(request) : log.release(request);
    }
  }

  const SurveyedProcess& process_;
  RunDraft& draft_;
  const Progress& progress_;
  Interval extent_;
  std::map<std::int32_t, AllocationLog> logs_;
  std::vector<Allocation> freed_late_;
  Nanos last_made_ = 0;
};

}  // namespace

void read_memory_events(const SurveyedProcess& process, RunDraft& draft, const Progress& progress) {
  MemoryReader(process, draft, progress).read();
}

}  // namespace warpsight::spool
