// CUPTI's records grow from version to version, but only at their ends. So they are read through
// the structures of CUDA 12.0, whichever version wrote them.

#include "collector/inject/cupti_records.h"

#include <algorithm>
#include <cstdio>

#include "collector/inject/sync_filter.h"

namespace warpsight::inject {
namespace {

using spool::kNone;
using spool::Type;

constexpr std::array<CUpti_CallbackId, 3> kRuntimeQueries = {
    CUPTI_RUNTIME_TRACE_CBID_cudaEventQuery_v3020, CUPTI_RUNTIME_TRACE_CBID_cudaStreamQuery_v3020,
    CUPTI_RUNTIME_TRACE_CBID_cudaStreamQuery_ptsz_v7000};
constexpr std::array<CUpti_CallbackId, 3> kDriverQueries = {
    CUPTI_DRIVER_TRACE_CBID_cuEventQuery, CUPTI_DRIVER_TRACE_CBID_cuStreamQuery,
    CUPTI_DRIVER_TRACE_CBID_cuStreamQuery_ptsz};

// CUpti_ActivityContext2, which the headers of CUDA 12.0 lack.
struct ContextWithGreen {
  CUpti_ActivityContext plain;
  std::uint32_t parent;
  std::uint8_t is_green;
  std::uint16_t sms;
};
constexpr std::uint32_t kFirstWithGreenContexts = 22;  // CUDA 12.4

// CUpti_ActivityCudaEvent2 and CUpti_ActivitySynchronization2, likewise.
struct EventWithRecordId {
  std::uint32_t kind, correlation, context, stream, event, padding;
  std::array<std::uint64_t, 3> device_and_times;
  std::uint64_t record;
};
struct SyncWithRecordId {
  std::uint32_t kind, type;
  std::uint64_t start, end;
  std::uint32_t correlation, context, stream, event;
  std::uint64_t record;
};
constexpr std::uint32_t kFirstWithRecordIds = 26;  // CUDA 12.8
static_assert(spool::kStreamWaitsForEvent == CUPTI_ACTIVITY_SYNCHRONIZATION_TYPE_STREAM_WAIT_EVENT);

template <class Record>
const Record& as(const CUpti_Activity& activity) {
  return reinterpret_cast<const Record&>(activity);
}

std::uint32_t count(std::int32_t value) {
  return static_cast<std::uint32_t>(value);
}

template <class Record>
spool::Work work_of(const Record& record) {
  return {record.start,    record.end,       record.correlationId,
          record.deviceId, record.contextId, record.streamId};
}

template <class Record, class Details>
void write_work(Type type, spool::NameId name, const Record& record, Stream& stream,
                const Details& details) {
  if (record.graphId == 0) return stream.write(type, name, work_of(record), details);
  stream.write(type, name, work_of(record), details, spool::NodeId{record.graphNodeId});
}

void write_kernel(const CUpti_ActivityKernel9& kernel, Stream& stream) {
  write_work(
      Type::Kernel, stream.name(kernel.name), kernel, stream,
      spool::Kernel{.grid = {count(kernel.gridX), count(kernel.gridY), count(kernel.gridZ)},
                    .block = {count(kernel.blockX), count(kernel.blockY), count(kernel.blockZ)},
                    .cluster = {kernel.clusterX, kernel.clusterY, kernel.clusterZ},
                    .registers = kernel.registersPerThread,
                    .static_shared = count(kernel.staticSharedMemory),
                    .dynamic_shared = count(kernel.dynamicSharedMemory),
                    .local_memory = kernel.localMemoryPerThread,
                    .graph = kernel.graphId});
}

template <class Record>
void write_copy(const Record& copy, std::uint32_t from, std::uint32_t to, Stream& stream) {
  write_work(Type::Copy, 0, copy, stream,
             spool::Transfer{copy.bytes, copy.copyKind, copy.srcKind, copy.dstKind, copy.graphId,
                             from, to});
}

void write_call(const Cupti& cupti, const CUpti_ActivityAPI& call, Stream& stream) {
  const bool is_driver = call.kind == CUPTI_ACTIVITY_KIND_DRIVER;
  const auto has_call = [id = call.cbid](const auto& list) {
    return std::find(list.begin(), list.end(), id) != list.end();
  };
  if (is_driver ? has_call(kNoisyDriverCalls) : has_call(kNoisyRuntimeCalls)) return;
  add_call_of_sync(call.correlationId, has_call(is_driver ? kDriverQueries : kRuntimeQueries),
                   stream);
  const char* name = nullptr;
  std::array<char, 32> number;
  if (cupti.get_callback_name(is_driver ? CUPTI_CB_DOMAIN_DRIVER_API : CUPTI_CB_DOMAIN_RUNTIME_API,
                              call.cbid, &name) != CUPTI_SUCCESS) {
    snprintf(number.data(), number.size(), "%s call %u", is_driver ? "cu" : "cuda", call.cbid);
    name = number.data();
  }
  stream.write(
      Type::Call, stream.name(name),
      spool::Call{call.start, call.end, call.threadId, call.correlationId, call.returnValue});
}

template <class Record>
spool::CudaEvent event_of(const Cupti& cupti, const Record& record) {
  const bool has_id =
      cupti.version >= kFirstWithRecordIds && record.record != kNone && record.record != UINT64_MAX;
  return {record.event, has_id ? record.record : spool::kNoRecord};
}

void write_event_record(const Cupti& cupti, const EventWithRecordId& record, Stream& stream) {
  stream.write(Type::Sync, spool::kEventRecorded,
               spool::Work{0, 0, record.correlation, kNone, record.context, record.stream},
               event_of(cupti, record));
}

void write_sync(const Cupti& cupti, const SyncWithRecordId& sync, Stream& stream) {
  const bool has_event = sync.type == spool::kStreamWaitsForEvent ||
                         sync.type == CUPTI_ACTIVITY_SYNCHRONIZATION_TYPE_EVENT_SYNCHRONIZE;
  add_sync({sync.type,
            {sync.start, sync.end, sync.correlation, kNone, sync.context, sync.stream},
            has_event ? std::optional(event_of(cupti, sync)) : std::nullopt},
           stream);
}

void write_device(const CUpti_ActivityDevice4& device, Stream& stream) {
  if (device.isCudaVisible == 0) return;
  // The instances of one GPU all have its `uuid`.
  const CUuuid& id = device.isMigEnabled != 0 ? device.migUuid : device.uuid;
  std::array<char, 33> uuid;
  for (std::size_t i = 0; i < 16; ++i)
    snprintf(&uuid[2 * i], 3, "%02x", static_cast<unsigned char>(id.bytes[i]));
  const std::uint64_t threads =
      std::uint64_t{device.maxWarpsPerMultiprocessor} * device.numThreadsPerWarp;
  stream.write(
      Type::Device, stream.name(device.name),
      spool::Device{
          device.id,
          stream.name(uuid.data()),
          {device.globalMemorySize, device.computeCapabilityMajor, device.computeCapabilityMinor,
           device.numMultiprocessors, device.numThreadsPerWarp, device.maxThreadsPerBlock, threads,
           device.maxRegistersPerBlock, device.maxRegistersPerMultiprocessor,
           device.maxSharedMemoryPerBlock, device.maxSharedMemoryPerMultiprocessor}});
}

void write_context(const Cupti& cupti, const CUpti_Activity& activity, Stream& stream) {
  const auto& plain = as<CUpti_ActivityContext>(activity);
  const spool::Context context{plain.contextId, plain.deviceId};
  if (cupti.version < kFirstWithGreenContexts || as<ContextWithGreen>(activity).is_green == 0)
    return stream.write(Type::Context, 0, context);
  stream.write(Type::Context, 0, context, spool::GreenContext{as<ContextWithGreen>(activity).sms});
}

// Later versions of the record begin in the same way. Only a GPU's own memory is of interest.
void write_memory(const CUpti_ActivityMemory3& memory, Stream& stream) {
  if (memory.memoryKind <= CUPTI_ACTIVITY_MEMORY_KIND_PINNED) return;
  const auto bytes = static_cast<std::int64_t>(memory.bytes);
  const bool is_release =
      memory.memoryOperationType == CUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_RELEASE;
  stream.write(Type::DriverMemory, 0,
               spool::DriverMemory{memory.timestamp, memory.address, is_release ? -bytes : bytes,
                                   memory.deviceId, memory.correlationId});
}

}  // namespace

void translate(const Cupti& cupti, const CUpti_Activity& activity, Stream& stream) {
  switch (activity.kind) {
    case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL:
      return write_kernel(as<CUpti_ActivityKernel9>(activity), stream);
    case CUPTI_ACTIVITY_KIND_MEMCPY:
      return write_copy(as<CUpti_ActivityMemcpy5>(activity), kNone, kNone, stream);
    case CUPTI_ACTIVITY_KIND_MEMCPY2: {
      const auto& copy = as<CUpti_ActivityMemcpyPtoP4>(activity);
      return write_copy(copy, copy.srcDeviceId, copy.dstDeviceId, stream);
    }
    case CUPTI_ACTIVITY_KIND_MEMSET: {
      const auto& set = as<CUpti_ActivityMemset4>(activity);
      return write_work(
          Type::Memset, 0, set, stream,
          spool::Transfer{set.bytes, 0, 0, set.memoryKind, set.graphId, kNone, kNone});
    }
    case CUPTI_ACTIVITY_KIND_RUNTIME:
    case CUPTI_ACTIVITY_KIND_DRIVER:
      return write_call(cupti, as<CUpti_ActivityAPI>(activity), stream);
    case CUPTI_ACTIVITY_KIND_SYNCHRONIZATION:
      return write_sync(cupti, as<SyncWithRecordId>(activity), stream);
    case CUPTI_ACTIVITY_KIND_CUDA_EVENT:
      return write_event_record(cupti, as<EventWithRecordId>(activity), stream);
    case CUPTI_ACTIVITY_KIND_OVERHEAD: {
      const auto& overhead = as<CUpti_ActivityOverhead>(activity);
      const bool has_thread = overhead.objectKind == CUPTI_ACTIVITY_OBJECT_THREAD;
      return stream.write(Type::Overhead, overhead.overheadKind,
                          spool::Call{overhead.start, overhead.end,
                                      has_thread ? overhead.objectId.pt.threadId : 0});
    }
    case CUPTI_ACTIVITY_KIND_MEMORY2:
      return write_memory(as<CUpti_ActivityMemory3>(activity), stream);
    case CUPTI_ACTIVITY_KIND_DEVICE:
      return write_device(as<CUpti_ActivityDevice4>(activity), stream);
    case CUPTI_ACTIVITY_KIND_CONTEXT:
      return write_context(cupti, activity, stream);
    default:
      return;
  }
}

}  // namespace warpsight::inject
