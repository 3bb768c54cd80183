// CUPTI's records grow from version to version, but only at their ends. So they are read through
// the structures of CUDA 12.0, whichever version wrote them.

#include "collector/inject/cupti_records.h"

#include <algorithm>
#include <cstdio>

namespace warpsight::inject {
namespace {

using spool::kNone;
using spool::Type;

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

void write_kernel(const CUpti_ActivityKernel9& kernel, Stream& stream) {
  stream.write(
      Type::Kernel, stream.name(kernel.name), work_of(kernel),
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
  stream.write(Type::Copy, 0, work_of(copy),
               spool::Transfer{copy.bytes, copy.copyKind, copy.srcKind, copy.dstKind, copy.graphId,
                               from, to});
}

void write_call(const Cupti& cupti, const CUpti_ActivityAPI& call, Stream& stream) {
  const bool is_driver = call.kind == CUPTI_ACTIVITY_KIND_DRIVER;
  const auto has_call = [id = call.cbid](const auto& list) {
    return std::find(list.begin(), list.end(), id) != list.end();
  };
  if (is_driver ? has_call(kNoisyDriverCalls) : has_call(kNoisyRuntimeCalls)) return;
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

void write_device(const CUpti_ActivityDevice4& device, Stream& stream) {
  if (device.isCudaVisible == 0) return;
  std::array<char, 33> uuid;
  for (std::size_t i = 0; i < 16; ++i)
    snprintf(&uuid[2 * i], 3, "%02x", static_cast<unsigned char>(device.uuid.bytes[i]));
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
      return stream.write(
          Type::Memset, 0, work_of(set),
          spool::Transfer{set.bytes, 0, 0, set.memoryKind, set.graphId, kNone, kNone});
    }
    case CUPTI_ACTIVITY_KIND_RUNTIME:
    case CUPTI_ACTIVITY_KIND_DRIVER:
      return write_call(cupti, as<CUpti_ActivityAPI>(activity), stream);
    case CUPTI_ACTIVITY_KIND_SYNCHRONIZATION: {
      const auto& sync = as<CUpti_ActivitySynchronization>(activity);
      return stream.write(Type::Sync, sync.type,
                          spool::Work{sync.start, sync.end, sync.correlationId, kNone,
                                      sync.contextId, sync.streamId});
    }
    case CUPTI_ACTIVITY_KIND_OVERHEAD: {
      const auto& overhead = as<CUpti_ActivityOverhead>(activity);
      const bool has_thread = overhead.objectKind == CUPTI_ACTIVITY_OBJECT_THREAD;
      return stream.write(Type::Overhead, overhead.overheadKind,
                          spool::Call{overhead.start, overhead.end,
                                      has_thread ? overhead.objectId.pt.threadId : 0});
    }
    case CUPTI_ACTIVITY_KIND_DEVICE:
      return write_device(as<CUpti_ActivityDevice4>(activity), stream);
    case CUPTI_ACTIVITY_KIND_CONTEXT: {
      const auto& context = as<CUpti_ActivityContext>(activity);
      return stream.write(Type::Context, 0, spool::Context{context.contextId, context.deviceId});
    }
    default:
      return;
  }
}

}  // namespace warpsight::inject
