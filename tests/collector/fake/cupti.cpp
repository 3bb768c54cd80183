// A libcupti that fills buffers with the real headers' records, and leaves stepping through them to
// the real library that FAKE_CUPTI_DECODER names. It aborts when a client breaks one of CUPTI's
// rules.
//
// FAKE_CUPTI chooses trouble: "refuse", "drop", "untimed", "late", "subscribed" or "cuda11". With
// "syncs first" or "calls first", a sync record and its call come in that order, and in different
// buffers. "cuda12.0" has ids neither for the records of events nor for executable graphs, and "no
// clones" does not report the copies of nodes.

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include <dlfcn.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tests/collector/fake/listener.h"
#include "tests/collector/fake/records.h"

namespace warpsight::fake {
namespace {

constexpr std::uint32_t kContext = 1;

void require(bool holds, const char* rule) {
  if (holds) return;
  fprintf(stderr, "fake CUPTI: %s\n", rule);
  abort();
}

bool has_trouble(std::string_view name) {
  const char* chosen = getenv("FAKE_CUPTI");
  return chosen != nullptr && name == chosen;
}

void* real_function(const char* name) {
  static void* library = dlopen(getenv("FAKE_CUPTI_DECODER"), RTLD_LAZY | RTLD_LOCAL);
  require(library != nullptr, "FAKE_CUPTI_DECODER must name a real libcupti");
  return dlsym(library, name);
}
#define REAL(function) reinterpret_cast<decltype(&(function))>(real_function(#function))

// How far the real library steps over a record of this kind.
std::size_t real_size(CUpti_ActivityKind kind) {
  std::vector<CUpti_ActivityKind> words(512, kind);
  auto* bytes = reinterpret_cast<std::uint8_t*>(words.data());
  CUpti_Activity* record = nullptr;
  for (int i = 0; i < 2; ++i) {
    require(REAL(cuptiActivityGetNextRecord)(bytes, words.size() * sizeof kind, &record) ==
                CUPTI_SUCCESS,
            "the real library does not know this kind of record");
  }
  return static_cast<std::size_t>(reinterpret_cast<std::uint8_t*>(record) - bytes);
}

class Cupti final : public Listener {
 public:
  // An hour off the time of day, so that a client must convert.
  std::uint64_t now() override {
    const auto time = std::chrono::system_clock::now() + std::chrono::hours(1);
    return static_cast<std::uint64_t>(std::chrono::nanoseconds(time.time_since_epoch()).count());
  }

  void on_callback(CUpti_CallbackId call, const CUpti_CallbackData& data) override {
    call_subscriber(CUPTI_CB_DOMAIN_DRIVER_API, call, &data);
  }

  void on_graph(CUpti_CallbackId change, CUpti_GraphData data) override {
    if (change == CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED && has_trouble("no clones")) return;
    const CUpti_ResourceData resource{.resourceDescriptor = &data};
    call_subscriber(CUPTI_CB_DOMAIN_RESOURCE, change, &resource);
  }

  void on_call(CUpti_CallbackId call, std::uint32_t correlation, std::uint64_t start) override {
    add(CUpti_ActivityAPI{.kind = CUPTI_ACTIVITY_KIND_DRIVER,
                          .cbid = call,
                          .start = start,
                          .end = now(),
                          .processId = static_cast<std::uint32_t>(getpid()),
                          .threadId = static_cast<std::uint32_t>(syscall(SYS_gettid)),
                          .correlationId = correlation});
    const std::scoped_lock lock(mutex);
    if (!late_sync_) return;
    flush(true);
    add(*std::exchange(late_sync_, std::nullopt));
  }

  void on_work(const Work& work, std::uint32_t correlation, std::uint64_t start) override {
    const std::uint64_t end = now();
    const auto timed = [&](auto record) {
      record.kind = work.kind;
      record.start = has_trouble("untimed") ? 0 : start;
      record.end = has_trouble("untimed") ? 0 : end;
      record.contextId = work.context;
      record.streamId = work.stream;
      record.correlationId = correlation;
      return record;
    };
    const std::scoped_lock lock(mutex);
    if (work.is_unfinished_query && !has_all_sync_records) return;
    if (work.is_launched_by_device && !has_device_graphs) return;
    if (work.kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) {
      add_kernel(timed(KernelRecord{}), work);
    } else if (work.kind == CUPTI_ACTIVITY_KIND_MEMCPY) {
      constexpr std::uint8_t kHost = CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE;
      constexpr std::uint8_t kDevice = CUPTI_ACTIVITY_MEMORY_KIND_DEVICE;
      constexpr std::uint8_t kDown = CUPTI_ACTIVITY_MEMCPY_KIND_DTOH;
      constexpr std::uint8_t kUp = CUPTI_ACTIVITY_MEMCPY_KIND_HTOD;
      add(timed(CopyRecord{.copyKind = work.is_to_host ? kDown : kUp,
                           .srcKind = work.is_to_host ? kDevice : kHost,
                           .dstKind = work.is_to_host ? kHost : kDevice,
                           .bytes = work.bytes}));
    } else if (work.kind == CUPTI_ACTIVITY_KIND_MEMCPY2) {
      add(timed(CUpti_ActivityMemcpyPtoP4{.copyKind = CUPTI_ACTIVITY_MEMCPY_KIND_PTOP,
                                          .srcKind = CUPTI_ACTIVITY_MEMORY_KIND_DEVICE,
                                          .dstKind = CUPTI_ACTIVITY_MEMORY_KIND_DEVICE,
                                          .bytes = work.bytes,
                                          .dstDeviceId = 1}));
    } else if (work.kind == CUPTI_ACTIVITY_KIND_CUDA_EVENT) {
      add(with_record_id(EventRecord{.kind = work.kind,
                                     .correlationId = correlation,
                                     .contextId = work.context,
                                     .streamId = work.stream,
                                     .eventId = work.event},
                         work));
    } else if (work.kind == CUPTI_ACTIVITY_KIND_MEMORY2) {
      add(CUpti_ActivityMemory3{
          .kind = work.kind,
          .memoryOperationType = CUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_ALLOCATION,
          .memoryKind = CUPTI_ACTIVITY_MEMORY_KIND_DEVICE,
          .correlationId = correlation,
          .address = work.address,
          .bytes = work.bytes,
          .timestamp = start});
    } else if (work.kind == CUPTI_ACTIVITY_KIND_MEMSET) {
      add(timed(CUpti_ActivityMemset4{.bytes = work.bytes,
                                      .memoryKind = CUPTI_ACTIVITY_MEMORY_KIND_DEVICE}));
    } else {
      late_sync_ =
          with_record_id(timed(SyncRecord{.type = work.sync, .cudaEventId = work.event}), work);
      if (!has_trouble("calls first")) add(*std::exchange(late_sync_, std::nullopt));
      if (has_trouble("syncs first")) flush(true);
    }
  }

  void on_context() override {
    DeviceRecord device{.kind = CUPTI_ACTIVITY_KIND_DEVICE};
    device.name = "Fake GPU";
    device.uuid.bytes[15] = static_cast<char>(0xA0 + visible_gpu());
    device.isMigEnabled = visible_instance() > 0 ? 1 : 0;
    device.migUuid.bytes[15] = static_cast<char>(0xB0 + visible_instance());
    device.isCudaVisible = 1;
    device.numMultiprocessors = 108;
    device.computeCapabilityMajor = 8;
    add(device);
    add(ContextRecord{.kind = CUPTI_ACTIVITY_KIND_CONTEXT, .contextId = kContext});
    add(OverheadRecord{.kind = CUPTI_ACTIVITY_KIND_OVERHEAD,
                       .overheadKind = CUPTI_ACTIVITY_OVERHEAD_CUPTI_RESOURCE,
                       .start = now() - 1000,
                       .end = now()});
  }

  void on_green_context([[maybe_unused]] std::uint32_t id,
                        [[maybe_unused]] std::uint16_t sms) override {
#if CUPTI_API_VERSION >= 130000
    add(ContextRecord{.kind = CUPTI_ACTIVITY_KIND_CONTEXT,
                      .contextId = id,
                      .parentContextId = kContext,
                      .isGreenContext = 1,
                      .numMultiprocessors = sms});
#endif
  }

  void flush(bool is_forced) {
    const std::scoped_lock lock(mutex);
    require(!is_handing_over_, "a flush from inside the buffer's callback deadlocks");
    if (buffer_ == nullptr || (has_trouble("late") && !is_forced)) return;
    is_handing_over_ = true;
    completed(nullptr, 0, std::exchange(buffer_, nullptr), size_, std::exchange(used_, 0));
    is_handing_over_ = false;
    // A name is valid only until its buffer is handed over.
    for (std::string& name : names_) std::ranges::fill(name, '?');
    names_.clear();
  }

  std::recursive_mutex mutex;
  std::set<CUpti_ActivityKind> enabled;
  std::set<std::pair<CUpti_CallbackDomain, CUpti_CallbackId>> callbacks;
  CUpti_CallbackFunc subscriber = nullptr;
  CUpti_BuffersCallbackRequestFunc requested = nullptr;
  CUpti_BuffersCallbackCompleteFunc completed = nullptr;
  bool has_system_thread_ids = false;
  bool buffers_are_zeroed = false;
  bool has_all_sync_records = true;
  bool has_device_graphs = false;
  std::size_t dropped = 0;

 private:
  void call_subscriber(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data) {
    std::unique_lock lock(mutex);
    if (!callbacks.contains({domain, id})) return;
    lock.unlock();
    subscriber(nullptr, domain, id, data);
  }

  // An older library has the next record where the id would be.
  template <class Record>
  Record with_record_id(Record record, [[maybe_unused]] const Work& work) {
    if constexpr (requires { record.cudaEventSyncId; })
      record.cudaEventSyncId = has_trouble("cuda12.0") ? now() : work.event_record;
    return record;
  }

  void add_kernel(KernelRecord kernel, const Work& work) {
    if (has_trouble("drop")) {
      ++dropped;
      return;
    }
    if (!make_room(kernel.kind)) return;
    kernel.name = names_.emplace_back(work.kernel).c_str();
    kernel.gridX = work.grid;
    kernel.blockX = work.block;
    kernel.gridY = kernel.gridZ = kernel.blockY = kernel.blockZ = 1;
    kernel.registersPerThread = 16;
    kernel.staticSharedMemory = 48;
    kernel.dynamicSharedMemory = 1024;
    kernel.graphId = work.graph;
    kernel.graphNodeId = work.node;
    add(kernel);
  }

  // Says whether the kind is enabled.
  bool make_room(CUpti_ActivityKind kind) {
    if (!enabled.contains(kind)) return false;
    if (!sizes_.contains(kind)) sizes_[kind] = real_size(kind);
    if (buffer_ != nullptr && used_ + sizes_[kind] > size_) flush(true);
    if (buffer_ != nullptr) return true;
    std::size_t most_records = 0;
    requested(&buffer_, &size_, &most_records);
    require(buffer_ != nullptr && size_ >= 1024, "refusing a buffer can crash");
    require(reinterpret_cast<std::uintptr_t>(buffer_) % 8 == 0, "buffers are aligned to 8 bytes");
    return true;
  }

  template <class Record>
  void add(const Record& record) {
    const std::scoped_lock lock(mutex);
    if (!make_room(record.kind)) return;
    std::uint8_t* place = buffer_ + used_;
    const std::size_t size = sizes_[record.kind];
    require(!buffers_are_zeroed || std::count(place, place + size, 0) == std::ptrdiff_t(size),
            "the buffer was promised to be zeroed");
    memcpy(place, &record, std::min(size, sizeof record));
    used_ += size;
  }

  std::map<CUpti_ActivityKind, std::size_t> sizes_;
  std::deque<std::string> names_;
  std::optional<SyncRecord> late_sync_;
  std::uint8_t* buffer_ = nullptr;
  std::size_t size_ = 0;
  std::size_t used_ = 0;
  bool is_handing_over_ = false;
};

// Never destroyed, since clients flush at exit.
Cupti& state() {
  static auto* only = new Cupti;
  return *only;
}

template <class Change>
CUptiResult change(const Change& apply) {
  const std::scoped_lock lock(state().mutex);
  apply(state());
  return CUPTI_SUCCESS;
}

}  // namespace
}  // namespace warpsight::fake

using namespace warpsight::fake;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

CUptiResult cuptiGetVersion(std::uint32_t* version) {
  // Records are cut to the real library's sizes, so they are of its version.
  REAL(cuptiGetVersion)(version);
  *version = has_trouble("cuda11")     ? 17
             : has_trouble("cuda12.0") ? 18
                                       : std::min<std::uint32_t>(*version, CUPTI_API_VERSION);
  return CUPTI_SUCCESS;
}
CUptiResult cuptiGetResultString(CUptiResult result, const char** text) {
  return REAL(cuptiGetResultString)(result, text);
}
CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain domain, std::uint32_t id, const char** name) {
  return REAL(cuptiGetCallbackName)(domain, id, name);
}
CUptiResult cuptiActivityGetNextRecord(std::uint8_t* bytes, std::size_t size,
                                       CUpti_Activity** record) {
  return REAL(cuptiActivityGetNextRecord)(bytes, size, record);
}
CUptiResult cuptiGetTimestamp(std::uint64_t* time) {
  *time = state().now();
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetGraphNodeId(CUgraphNode node, std::uint64_t* id) {
  *id = node->work.node;
  return CUPTI_SUCCESS;
}
CUptiResult cuptiGetGraphId(CUgraph graph, std::uint32_t* id) {
  *id = graph->id;
  return CUPTI_SUCCESS;
}
extern "C" CUptiResult cuptiGetGraphExecId(CUgraphExec graph, std::uint32_t* id) {
  if (has_trouble("cuda12.0")) return CUPTI_ERROR_NOT_SUPPORTED;
  return cuptiGetGraphId(reinterpret_cast<CUgraph>(graph), id);
}

CUptiResult cuptiSetThreadIdType(CUpti_ActivityThreadIdType type) {
  return change([&](Cupti& cupti) {
    cupti.has_system_thread_ids = type == CUPTI_ACTIVITY_THREAD_ID_TYPE_SYSTEM;
  });
}
CUptiResult cuptiActivitySetAttribute(CUpti_ActivityAttribute attribute, std::size_t* size,
                                      void* value) {
  return change([&](Cupti& cupti) {
    require(cupti.enabled.empty(), "attributes are set before anything is enabled");
    if (attribute == CUPTI_ACTIVITY_ATTR_ZEROED_OUT_ACTIVITY_BUFFER)
      cupti.buffers_are_zeroed = *size == 1 && *static_cast<std::uint8_t*>(value) != 0;
  });
}
CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc requested,
                                           CUpti_BuffersCallbackCompleteFunc completed) {
  return change([&](Cupti& cupti) {
    require(cupti.subscriber != nullptr, "only the subscriber may register its buffers");
    require(cupti.requested == nullptr, "a client starts once");
    cupti.requested = requested;
    cupti.completed = completed;
    listen(&cupti);
  });
}
CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind) {
  if (has_trouble("refuse")) return CUPTI_ERROR_INSUFFICIENT_PRIVILEGES;
  return change([&](Cupti& cupti) {
    require(kind != CUPTI_ACTIVITY_KIND_KERNEL, "KERNEL runs kernels one at a time");
    require(cupti.requested != nullptr && cupti.has_system_thread_ids,
            "callbacks and system thread ids come before anything is enabled");
    cupti.enabled.insert(kind);
  });
}
extern "C" CUptiResult cuptiActivityEnableAndDump(CUpti_ActivityKind kind) {
  if (kind == CUPTI_ACTIVITY_KIND_DEVICE) state().on_context();
  return CUPTI_SUCCESS;
}
extern "C" CUptiResult cuptiActivityEnableAllSyncRecords(std::uint8_t enable) {
  return change([&](Cupti& cupti) { cupti.has_all_sync_records = enable != 0; });
}
extern "C" CUptiResult cuptiActivityEnableDeviceGraph(std::uint8_t enable) {
  return change([&](Cupti& cupti) {
    require(cupti.enabled.empty(), "device graphs are chosen before anything is enabled");
    cupti.has_device_graphs = enable != 0;
  });
}
CUptiResult cuptiActivityDisable(CUpti_ActivityKind kind) {
  return change([&](Cupti& cupti) { cupti.enabled.erase(kind); });
}
CUptiResult cuptiActivityFlushAll(std::uint32_t flags) {
  state().flush((flags & CUPTI_ACTIVITY_FLAG_FLUSH_FORCED) != 0);
  return CUPTI_SUCCESS;
}
CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext /*context*/, std::uint32_t /*stream*/,
                                              std::size_t* dropped) {
  return change([&](Cupti& cupti) { *dropped = std::exchange(cupti.dropped, 0); });
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle* handle, CUpti_CallbackFunc callback,
                           void* /*user*/) {
  if (has_trouble("subscribed") || state().subscriber != nullptr)
    return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
  *handle = reinterpret_cast<CUpti_SubscriberHandle>(&state());
  return change([&](Cupti& cupti) { cupti.subscriber = callback; });
}
CUptiResult cuptiUnsubscribe(CUpti_SubscriberHandle /*handle*/) {
  return change([](Cupti& cupti) {
    cupti.callbacks.clear();
    cupti.subscriber = nullptr;
  });
}
CUptiResult cuptiEnableCallback(std::uint32_t /*enable*/, CUpti_SubscriberHandle /*handle*/,
                                CUpti_CallbackDomain domain, CUpti_CallbackId call) {
  return change([&](Cupti& cupti) { cupti.callbacks.emplace(domain, call); });
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)

// Takes CUPTI as Kineto, Proton and Cuspy do, and needs it as they do.
extern "C" void fake_start_other_profiler() {
  change([](Cupti& cupti) {
    require(cupti.subscriber == nullptr, "the other profiler cannot subscribe");
    require(!cupti.buffers_are_zeroed, "the other profiler does not zero its buffers");
    require(!cupti.has_system_thread_ids, "the other profiler expects the ids of pthreads");
    require(cupti.enabled.empty(), "the other profiler gets records that it did not ask for");
    cupti.subscriber = [](void*, CUpti_CallbackDomain, CUpti_CallbackId, const void*) {};
  });
}
