// A libcuda with as much as the self-test needs. It runs the self-test's kernels on the CPU, at
// once.

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <mutex>
#include <utility>
#include <vector>

#include <cuda.h>
#include <cupti_driver_cbid.h>
#include <dlfcn.h>

#include "tests/collector/fake/listener.h"

using warpsight::fake::Work;

struct CUfunc_st {
  std::string name;
};
struct CUevent_st {
  std::uint32_t id;
  std::uint64_t record = 0;
};
struct CUstream_st {
  std::uint32_t id;
  CUgraph capture = nullptr;
  std::uint32_t context = 1;
};

namespace {

warpsight::fake::Listener* listener = nullptr;
std::atomic<bool> is_initialised = false;
std::atomic<std::uint32_t> last_correlation = 0;
std::atomic<std::uint32_t> last_stream = 12;
std::atomic<std::uint32_t> last_graph = 0;
std::atomic<std::uint32_t> last_event = 0;
std::atomic<std::uint64_t> last_event_record = 0;
constexpr std::uint32_t kDefaultStream = 7;

// One call of the driver, from its construction to its destruction.
class Call {
 public:
  explicit Call(CUpti_CallbackId id, CUstream first_parameter = nullptr)
      : id_(id), first_parameter_(first_parameter) {
    if (listener == nullptr) return;
    listener->on_callback(id_, {.callbackSite = CUPTI_API_ENTER,
                                .functionParams = static_cast<const void*>(&first_parameter_)});
    start_ = listener->now();
  }
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  ~Call() {
    if (listener == nullptr) return;
    listener->on_call(id_, correlation_, start_);
    CUresult result = CUDA_SUCCESS;
    listener->on_callback(id_, {.callbackSite = CUPTI_API_EXIT,
                                .functionParams = static_cast<const void*>(&first_parameter_),
                                .functionReturnValue = &result});
  }

  CUresult run(const Work& work, const std::function<void()>& action) const {
    const std::uint64_t start = listener != nullptr ? listener->now() : 0;
    action();
    if (listener != nullptr) listener->on_work(work, correlation_, start);
    return CUDA_SUCCESS;
  }

  CUresult run_kernel(const Work& work, unsigned* elements) const {
    // A stream runs its kernels in turn, even if a thread that launches one loses its core.
    static std::mutex one_at_a_time;
    const std::scoped_lock lock(one_at_a_time);
    return run(work, [&] {
      const bool adds = work.kernel == "add_one";
      for (int i = 0; elements != nullptr && i < work.grid * work.block; ++i)
        elements[i] = adds ? elements[i] + 1 : elements[i] * 2;
    });
  }

 private:
  CUpti_CallbackId id_;
  CUstream first_parameter_;
  std::uint32_t correlation_ = ++last_correlation;
  std::uint64_t start_ = 0;
};

unsigned* on_host(CUdeviceptr pointer) {
  return reinterpret_cast<unsigned*>(pointer);  // NOLINT(performance-no-int-to-ptr)
}

std::uint32_t id_of(CUstream stream) {
  return stream == nullptr ? kDefaultStream : stream->id;
}

template <class T>
CUresult give(T* target, T value) {
  *target = value;
  return CUDA_SUCCESS;
}

// Programs never free these, and that is no leak of theirs.
template <class T>
T* keep(T* object) {
  static auto* kept = new std::vector<T*>;
  return kept->emplace_back(object);
}

CUgraphNode add_node(CUgraph graph, CUgraphNode_st like) {
  like.work.graph = graph->id;
  like.work.node = std::uint64_t{graph->id} << 32 | graph->nodes.size();
  CUgraphNode node = &graph->nodes.emplace_back(std::move(like));
  if (listener != nullptr)
    listener->on_graph(CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED, {.graph = graph, .node = node});
  return node;
}

CUresult wait_for(CUpti_CallbackId call, CUpti_ActivitySynchronizationType type,
                  std::uint32_t stream, CUevent event) {
  return Call(call).run({.kind = CUPTI_ACTIVITY_KIND_SYNCHRONIZATION,
                         .stream = stream,
                         .sync = type,
                         .event = event->id,
                         .event_record = event->record},
                        [] {});
}

}  // namespace

void warpsight::fake::listen(Listener* listener) {
  ::listener = listener;
}

int warpsight::fake::visible_gpu() {
  const char* visible = getenv("CUDA_VISIBLE_DEVICES");
  return visible != nullptr && *visible == '1' ? 1 : 0;
}

int warpsight::fake::visible_instance() {
  const char* visible = getenv("CUDA_VISIBLE_DEVICES");
  return visible != nullptr && strncmp(visible, "MIG-", 4) == 0 ? visible[4] - '0' : 0;
}

// A stream of a new green context. It has the number of the first context's default stream.
extern "C" CUstream fake_green_stream(std::uint16_t sms) {
  if (listener != nullptr) listener->on_green_context(2, sms);
  return keep(new CUstream_st{.id = kDefaultStream, .context = 2});
}

// As if a kernel had launched a graph of this one.
extern "C" void fake_launch_from_device(CUfunction function) {
  Call(CUPTI_DRIVER_TRACE_CBID_cuGraphLaunch)
      .run_kernel({.kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                   .stream = kDefaultStream,
                   .graph = 3,
                   .kernel = function->name,
                   .is_launched_by_device = true},
                  nullptr);
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

// The real driver may ask the tool more than once.
CUresult cuInit(unsigned /*flags*/) {
  is_initialised = true;
  const char* path = getenv("CUDA_INJECTION64_PATH");
  void* tool = path != nullptr ? dlopen(path, RTLD_NOW) : nullptr;
  if (tool == nullptr) return CUDA_SUCCESS;
  const auto initialize = reinterpret_cast<int (*)()>(dlsym(tool, "InitializeInjection"));
  for (int i = 0; i < 2; ++i) {
    if (initialize() != 1) return CUDA_ERROR_UNKNOWN;
  }
  return CUDA_SUCCESS;
}

CUresult cuDriverGetVersion(int* version) {
  return give(version, 13000);
}
CUresult cuDeviceGetCount(int* count) {
  return is_initialised ? give(count, 1) : CUDA_ERROR_NOT_INITIALIZED;
}
CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  return give(device, ordinal);
}
CUresult cuDeviceGetName(char* name, int size, CUdevice /*device*/) {
  snprintf(name, static_cast<std::size_t>(size), "Fake GPU");
  return CUDA_SUCCESS;
}
CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice /*device*/) {
  const Call call(CUPTI_DRIVER_TRACE_CBID_cuDevicePrimaryCtxRetain);
  if (listener != nullptr) listener->on_context();
  return give(context, CUcontext{});
}
CUresult cuDevicePrimaryCtxReset(CUdevice /*device*/) {
  const Call call(CUPTI_DRIVER_TRACE_CBID_cuDevicePrimaryCtxReset_v2);
  return CUDA_SUCCESS;
}
CUresult cuCtxSetCurrent(CUcontext /*context*/) {
  const Call call(CUPTI_DRIVER_TRACE_CBID_cuCtxSetCurrent);
  return CUDA_SUCCESS;
}
CUresult cuCtxGetCurrent(CUcontext* context) {
  const Call call(CUPTI_DRIVER_TRACE_CBID_cuCtxGetCurrent);
  return give(context, CUcontext{});
}
CUresult cuModuleLoadData(CUmodule* module, const void* code) {
  const Call call(CUPTI_DRIVER_TRACE_CBID_cuModuleLoadData);
  // So that a test can give it to the real assembler.
  if (const char* path = getenv("FAKE_CUDA_CODE_FILE")) {
    FILE* file = fopen(path, "w");
    if (file == nullptr) return CUDA_ERROR_UNKNOWN;
    fputs(static_cast<const char*>(code), file);
    fclose(file);
  }
  return give(module, CUmodule{});
}
CUresult cuModuleGetFunction(CUfunction* function, CUmodule /*module*/, const char* name) {
  return give(function, keep(new CUfunc_st{name}));
}
CUresult cuMemAlloc(CUdeviceptr* pointer, std::size_t bytes) {
  const Call call(CUPTI_DRIVER_TRACE_CBID_cuMemAlloc_v2);
  *pointer = reinterpret_cast<CUdeviceptr>(keep(new char[bytes]));
  return call.run({.kind = CUPTI_ACTIVITY_KIND_MEMORY2, .bytes = bytes, .address = *pointer},
                  [] {});
}
CUresult cuStreamCreate(CUstream* stream, unsigned /*flags*/) {
  return give(stream, keep(new CUstream_st{++last_stream}));
}

CUresult cuMemcpyHtoD(CUdeviceptr to, const void* from, std::size_t bytes) {
  return Call(CUPTI_DRIVER_TRACE_CBID_cuMemcpyHtoD_v2)
      .run({.kind = CUPTI_ACTIVITY_KIND_MEMCPY, .stream = kDefaultStream, .bytes = bytes},
           [&] { memcpy(on_host(to), from, bytes); });
}
CUresult cuMemcpyDtoH(void* to, CUdeviceptr from, std::size_t bytes) {
  return Call(CUPTI_DRIVER_TRACE_CBID_cuMemcpyDtoH_v2)
      .run({.kind = CUPTI_ACTIVITY_KIND_MEMCPY,
            .stream = kDefaultStream,
            .bytes = bytes,
            .is_to_host = true},
           [&] { memcpy(to, on_host(from), bytes); });
}
CUresult cuMemcpyPeer(CUdeviceptr /*to*/, CUcontext /*context*/, CUdeviceptr /*from*/,
                      CUcontext /*context*/, std::size_t bytes) {
  return Call(CUPTI_DRIVER_TRACE_CBID_cuMemcpyPeer)
      .run({.kind = CUPTI_ACTIVITY_KIND_MEMCPY2, .stream = kDefaultStream, .bytes = bytes}, [] {});
}
CUresult cuMemsetD32(CUdeviceptr to, unsigned value, std::size_t count) {
  return Call(CUPTI_DRIVER_TRACE_CBID_cuMemsetD32_v2)
      .run({.kind = CUPTI_ACTIVITY_KIND_MEMSET, .stream = kDefaultStream, .bytes = 4 * count},
           [&] { std::fill_n(on_host(to), count, value); });
}
CUresult cuStreamSynchronize(CUstream stream) {
  return Call(CUPTI_DRIVER_TRACE_CBID_cuStreamSynchronize)
      .run({.kind = CUPTI_ACTIVITY_KIND_SYNCHRONIZATION, .stream = id_of(stream)}, [] {});
}
// Every other query finds the work unfinished.
CUresult cuStreamQuery(CUstream stream) {
  static bool is_finished = true;
  is_finished = !is_finished;
  Call(CUPTI_DRIVER_TRACE_CBID_cuStreamQuery)
      .run({.kind = CUPTI_ACTIVITY_KIND_SYNCHRONIZATION,
            .stream = id_of(stream),
            .is_unfinished_query = !is_finished},
           [] {});
  return is_finished ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
}
CUresult cuEventCreate(CUevent* event, unsigned /*flags*/) {
  return give(event, keep(new CUevent_st{++last_event}));
}
CUresult cuEventRecord(CUevent event, CUstream stream) {
  event->record = ++last_event_record;
  return Call(CUPTI_DRIVER_TRACE_CBID_cuEventRecord)
      .run({.kind = CUPTI_ACTIVITY_KIND_CUDA_EVENT,
            .stream = id_of(stream),
            .event = event->id,
            .event_record = event->record},
           [] {});
}
CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned /*flags*/) {
  return wait_for(CUPTI_DRIVER_TRACE_CBID_cuStreamWaitEvent,
                  CUPTI_ACTIVITY_SYNCHRONIZATION_TYPE_STREAM_WAIT_EVENT, id_of(stream), event);
}
CUresult cuEventSynchronize(CUevent event) {
  return wait_for(CUPTI_DRIVER_TRACE_CBID_cuEventSynchronize,
                  CUPTI_ACTIVITY_SYNCHRONIZATION_TYPE_EVENT_SYNCHRONIZE, UINT32_MAX, event);
}
CUresult cuEventQuery(CUevent /*event*/) {
  return Call(CUPTI_DRIVER_TRACE_CBID_cuEventQuery)
      .run({.kind = CUPTI_ACTIVITY_KIND_SYNCHRONIZATION}, [] {});
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid, unsigned /*y*/, unsigned /*z*/,
                        unsigned block, unsigned /*y*/, unsigned /*z*/, unsigned /*shared*/,
                        CUstream stream, void** parameters, void** /*extra*/) {
  const Call call(CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel);
  const Work work{.kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                  .stream = id_of(stream),
                  .context = stream == nullptr ? 1 : stream->context,
                  .kernel = function->name,
                  .grid = static_cast<int>(grid),
                  .block = static_cast<int>(block)};
  unsigned* elements =
      parameters == nullptr ? nullptr : on_host(*static_cast<CUdeviceptr*>(parameters[0]));
  if (stream == nullptr || stream->capture == nullptr) return call.run_kernel(work, elements);
  add_node(stream->capture, {work, elements});
  return CUDA_SUCCESS;
}

CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode /*mode*/) {
  const Call call(CUPTI_DRIVER_TRACE_CBID_cuStreamBeginCapture_v2, stream);
  return give(&stream->capture, keep(new CUgraph_st{++last_graph}));
}
CUresult cuStreamEndCapture(CUstream stream, CUgraph* graph) {
  const Call call(CUPTI_DRIVER_TRACE_CBID_cuStreamEndCapture, stream);
  return give(graph, std::exchange(stream->capture, nullptr));
}
CUresult cuGraphInstantiateWithFlags(CUgraphExec* runnable, CUgraph graph,
                                     unsigned long long /*flags*/) {
  CUgraph copy = keep(new CUgraph_st{++last_graph});
  *runnable = reinterpret_cast<CUgraphExec>(copy);
  for (CUgraphNode_st& original : graph->nodes) {
    CUgraphNode node = add_node(copy, original);
    if (listener != nullptr)
      listener->on_graph(
          CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED,
          {.graph = copy, .originalGraph = graph, .node = node, .originalNode = &original});
  }
  if (listener != nullptr)
    listener->on_graph(CUPTI_CBID_RESOURCE_GRAPHEXEC_CREATED,
                       {.graph = graph, .graphExec = *runnable});
  return CUDA_SUCCESS;
}
CUresult cuGraphLaunch(CUgraphExec runnable, CUstream /*stream*/) {
  const Call call(CUPTI_DRIVER_TRACE_CBID_cuGraphLaunch);
  for (const auto& [work, elements] : reinterpret_cast<CUgraph>(runnable)->nodes)
    call.run_kernel(work, elements);
  return CUDA_SUCCESS;
}

extern "C" CUresult cuProfilerStart() {
  const Call call(CUPTI_DRIVER_TRACE_CBID_cuProfilerStart);
  return CUDA_SUCCESS;
}
extern "C" CUresult cuProfilerStop() {
  const Call call(CUPTI_DRIVER_TRACE_CBID_cuProfilerStop);
  return CUDA_SUCCESS;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
