// Switches CUPTI's activity tracing on and off, and collects its buffers. The CUDA driver starts
// it, by calling InitializeInjection from cuInit.
//
// CUPTI may hand over a buffer from inside any of its functions. So `switch_mutex`, which is held
// across some of them, is never taken for a buffer, and `stream_mutex` is held across none that
// could wait for a buffer.

#include "collector/inject/cupti_capture.h"

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>

#include <semaphore.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "collector/inject/cupti_buffers.h"
#include "collector/inject/cupti_graphs.h"
#include "collector/inject/cupti_records.h"
#include "collector/inject/graph_capture.h"
#include "collector/inject/session.h"
#include "collector/inject/sync_filter.h"
#include "collector/inject/text_buffer.h"
#include "collector/system/find_symbol.h"

namespace warpsight::inject {

constinit std::atomic<Tracing> cupti_tracing = Tracing::Unused;

namespace {

using spool::Type;

// Work is traced for longer than calls at both ends, or a launch could seem to have lost its
// kernel. CONCURRENT_KERNEL, since KERNEL would run kernels one at a time.
constexpr std::array kKindsOfWork = {CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                                     CUPTI_ACTIVITY_KIND_MEMCPY, CUPTI_ACTIVITY_KIND_MEMCPY2,
                                     CUPTI_ACTIVITY_KIND_MEMSET};
// DRIVER, since Triton launches there.
constexpr std::array kKindsOfCalls = {CUPTI_ACTIVITY_KIND_RUNTIME, CUPTI_ACTIVITY_KIND_DRIVER,
                                      CUPTI_ACTIVITY_KIND_SYNCHRONIZATION,
                                      CUPTI_ACTIVITY_KIND_CUDA_EVENT, CUPTI_ACTIVITY_KIND_OVERHEAD};
// Devices and contexts are what the other records refer to, so they stay on during a pause.
constexpr std::array kDescribingKinds = {CUPTI_ACTIVITY_KIND_DEVICE, CUPTI_ACTIVITY_KIND_CONTEXT};

constexpr std::uint64_t kGatePollNanos = 10'000'000;
constexpr int kPollsPerFlush = 10;
// So long, the flusher leaves it to the program's threads to follow the gate.
constexpr int kPollsOfGrace = 3;

Cupti cupti;
CUpti_SubscriberHandle subscriber = nullptr;
pthread_t flusher;
sem_t flusher_must_end;
std::atomic<pid_t> running_in =
    0;  // A forked child has our variables, but no CUPTI and no flusher.
std::atomic<bool> is_given_up = false;
std::atomic<char*> taken_by = nullptr;  // The name of the program's own profiler.
std::atomic<bool> has_asked_for_capture = false;
std::atomic<int> buffers_with_cupti = 0;
std::atomic<bool> saw_context = false;
std::atomic<bool> saw_device = false;

pthread_mutex_t switch_mutex = PTHREAD_MUTEX_INITIALIZER;
bool is_tracing = false;
bool may_hold_records = true;

pthread_mutex_t stream_mutex = PTHREAD_MUTEX_INITIALIZER;
Stream* stream = nullptr;

const char* text_of(CUptiResult result) {
  const char* text = nullptr;
  return cupti.get_result_string(result, &text) == CUPTI_SUCCESS ? text : "an unknown error";
}

// CUPTI stays on its own clock: giving it ours zeroes kernel times in some versions.
spool::Anchor cupti_anchor() {
  return spool::take_anchor(*control, [] {
    std::uint64_t nanos = 0;
    cupti.get_timestamp(&nanos);
    return nanos;
  });
}

void on_buffer_wanted(std::uint8_t** bytes, std::size_t* size, std::size_t* most_records) {
  const ActivityBuffer buffer = take_activity_buffer();
  ++buffers_with_cupti;
  *bytes = buffer.bytes;
  *size = buffer.size;
  *most_records = 0;
}

void on_buffer_filled(CUcontext context, std::uint32_t stream_id, std::uint8_t* bytes,
                      std::size_t size, std::size_t used) {
  if (bytes == nullptr || running_in != getpid()) return;
  std::size_t dropped = 0;
  cupti.get_dropped_records(context, stream_id, &dropped);
  const spool::Anchor anchor = cupti_anchor();
  {
    const Locked locked(stream_mutex);
    stream->write(Type::CuptiAnchor, 0, anchor);
    CUpti_Activity* activity = nullptr;
    while (used > 0 && cupti.get_next_record(bytes, used, &activity) == CUPTI_SUCCESS) {
      if (activity->kind == CUPTI_ACTIVITY_KIND_CONTEXT) saw_context = true;
      if (activity->kind == CUPTI_ACTIVITY_KIND_DEVICE) saw_device = true;
      translate(cupti, *activity, *stream);
    }
    if (dropped > 0) stream->warn("CUPTI dropped records, so GPU time is missing", dropped);
  }
  give_back_activity_buffer({bytes, size});
  --buffers_with_cupti;
}

void say(Type what) {
  const Locked locked(stream_mutex);
  if (what == Type::CuptiFlushed) release_syncs(true, *stream);
  stream->write(what, 0);
}

void enable_kind(CUpti_ActivityKind kind) {
  const CUptiResult result = cupti.enable(kind);
  if (result == CUPTI_SUCCESS) return;
  std::array<char, 200> message;
  snprintf(message.data(), message.size(), "CUPTI refused to trace activity of kind %d: %s", kind,
           text_of(result));
  warn(message.data());
}

void enable_tracing() {
  say(Type::CuptiStarted);
  may_hold_records = true;
  for (const CUpti_ActivityKind kind : kKindsOfWork) enable_kind(kind);
  for (const CUpti_ActivityKind kind : kKindsOfCalls) enable_kind(kind);
  if (cupti.enable_runtime_call == nullptr || cupti.enable_driver_call == nullptr) return;
  for (const CUpti_CallbackId call : kNoisyRuntimeCalls) cupti.enable_runtime_call(call, 0);
  for (const CUpti_CallbackId call : kNoisyDriverCalls) cupti.enable_driver_call(call, 0);
}

void follow_gate() {
  const Locked locked(switch_mutex);
  const bool wanted = !is_given_up && control->gate.state().is_open();
  cupti_tracing = is_given_up ? Tracing::Unused : wanted ? Tracing::On : Tracing::Off;
  if (wanted == is_tracing) return;
  is_tracing = wanted;
  if (wanted) return enable_tracing();
  for (const CUpti_ActivityKind kind : kKindsOfCalls) cupti.disable(kind);
  for (const CUpti_ActivityKind kind : kKindsOfWork) cupti.disable(kind);
}

// So that a program which is killed after capture has ended is not said to have lost anything.
void note_if_all_is_flushed() {
  const Locked locked(switch_mutex);
  if (is_tracing || buffers_with_cupti > 0 || !may_hold_records) return;
  may_hold_records = false;
  say(Type::CuptiFlushed);
}

void on_profiler_call(bool is_start) {
  if (has_asked_for_capture.exchange(is_start) == is_start) return;
  if (is_start) {
    control->profiler_starts.fetch_add(1);
    control->gate.ask();
  } else if (control->gate.withdraw()) {
    const Locked locked(stream_mutex);
    stream->write(Type::Pause, 0, spool::Moment{now()});
  }
  follow_gate();
}

void on_call(void* /*user*/, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data) {
  if (running_in != getpid() || on_graph_callback(cupti, domain, id, data)) return;
  const bool is_entering =
      static_cast<const CUpti_CallbackData*>(data)->callbackSite == CUPTI_API_ENTER;
  const bool is_driver = domain == CUPTI_CB_DOMAIN_DRIVER_API;
  if (is_driver && id == CUPTI_DRIVER_TRACE_CBID_cuProfilerStart) {
    if (!is_entering) on_profiler_call(true);
  } else if (is_driver && id == CUPTI_DRIVER_TRACE_CBID_cuProfilerStop) {
    if (is_entering) on_profiler_call(false);
  } else if (is_entering) {
    // A device is about to be reset. A forced flush would cut off the work of other devices.
    cupti.flush_all(0);
  }
}

void enable_callbacks() {
  cupti.enable_callback(1, subscriber, CUPTI_CB_DOMAIN_RUNTIME_API,
                        CUPTI_RUNTIME_TRACE_CBID_cudaDeviceReset_v3020);
  cupti.enable_callback(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API,
                        CUPTI_DRIVER_TRACE_CBID_cuDevicePrimaryCtxReset_v2);
  follow_graphs(cupti, subscriber);
  if (!control->follows_profiler_calls) return;
  // cudaProfilerStart and cudaProfilerStop call these.
  for (const CUpti_CallbackId call :
       {CUPTI_DRIVER_TRACE_CBID_cuProfilerStart, CUPTI_DRIVER_TRACE_CBID_cuProfilerStop})
    cupti.enable_callback(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API, call);
}

// What CUPTI still holds dies with the process, and by itself it hands over only full buffers.
void* flush_regularly(void* /*unused*/) {
  {
    // CUPTI records each flush as overhead of this thread.
    const Locked locked(stream_mutex);
    stream->write(Type::ThreadName, stream->name("Warpsight"),
                  spool::Thread{static_cast<std::uint32_t>(syscall(SYS_gettid))});
  }
  bool asked_for_devices = cupti.enable_and_dump == nullptr;
  int polls_behind = 0;
  for (int poll = 1;; ++poll) {
    const std::uint64_t until = spool::nanos_on(CLOCK_REALTIME) + kGatePollNanos;
    const timespec deadline{static_cast<time_t>(until / 1'000'000'000),
                            static_cast<long>(until % 1'000'000'000)};
    if (sem_timedwait(&flusher_must_end, &deadline) == 0) return nullptr;
    const bool is_behind = control->gate.state().is_open() != (cupti_tracing == Tracing::On);
    polls_behind = is_behind ? polls_behind + 1 : 0;
    if (polls_behind > kPollsOfGrace) follow_gate();
    if (poll < kPollsPerFlush) continue;
    poll = 0;
    cupti.flush_all(0);
    {
      const Locked locked(stream_mutex);
      release_syncs(false, *stream);
    }
    note_if_all_is_flushed();
    // In case the driver announced its devices before we were listening.
    if (saw_context && !saw_device && !asked_for_devices) {
      asked_for_devices = true;
      cupti.enable_and_dump(CUPTI_ACTIVITY_KIND_DEVICE);
    }
  }
}

bool start_flusher() {
  // The program's signals are for its own threads.
  sigset_t all;
  sigset_t callers;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &callers);
  const bool started = sem_init(&flusher_must_end, 0, 0) == 0 &&
                       pthread_create(&flusher, nullptr, flush_regularly, nullptr) == 0;
  pthread_sigmask(SIG_SETMASK, &callers, nullptr);
  if (started) pthread_setname_np(flusher, "warpsight");
  return started;
}

// Says whether this call was the one that finished.
bool finish() {
  if (is_given_up.exchange(true) || running_in != getpid()) return false;
  sem_post(&flusher_must_end);
  pthread_join(flusher, nullptr);
  cupti.flush_all(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
  say(Type::CuptiFlushed);
  return true;
}

void promise_zeroed_buffers(bool is_promised) {
  std::uint8_t value = is_promised ? 1 : 0;
  std::size_t size = sizeof value;
  cupti.set_attribute(CUPTI_ACTIVITY_ATTR_ZEROED_OUT_ACTIVITY_BUFFER, &size, &value);
}

// Leaves CUPTI as the next tool expects it. Kineto does not zero its buffers, and takes thread ids
// for those of pthreads.
void let_go() {
  for (const CUpti_ActivityKind kind : kDescribingKinds) cupti.disable(kind);
  if (control->wants_memory) cupti.disable(CUPTI_ACTIVITY_KIND_MEMORY2);
  cupti.flush_all(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
  say(Type::CuptiFlushed);
  promise_zeroed_buffers(false);
  cupti.set_thread_id_type(CUPTI_ACTIVITY_THREAD_ID_TYPE_DEFAULT);
  cupti.unsubscribe(subscriber);
  forget_captures();
}

CUptiResult configure() {
  // Or calls would carry pthread_self(), which does not say whose ops they belong to.
  CUptiResult result = cupti.set_thread_id_type(CUPTI_ACTIVITY_THREAD_ID_TYPE_SYSTEM);
  if (result != CUPTI_SUCCESS) return result;
  promise_zeroed_buffers(true);
  if (cupti.enable_device_graphs != nullptr) cupti.enable_device_graphs(1);
  // Or a loop that polls an event makes a record each time round.
  if (cupti.enable_all_sync_records != nullptr) cupti.enable_all_sync_records(0);
  result = cupti.register_callbacks(on_buffer_wanted, on_buffer_filled);
  // It stays on during a pause, since a block outlives the time that it was made in.
  if (result == CUPTI_SUCCESS && control->wants_memory &&
      cupti.enable(CUPTI_ACTIVITY_KIND_MEMORY2) != CUPTI_SUCCESS)
    warn("CUPTI refused to trace allocations, so only PyTorch's are recorded");
  for (const CUpti_ActivityKind kind : kDescribingKinds) {
    if (result == CUPTI_SUCCESS) result = cupti.enable(kind);
  }
  return result;
}

void start() {
  if (const char* tool = taken_by)
    return warn_of_no_gpu_activity("CUPTI serves one profiler, and the program had started ", tool);
  const std::optional<Cupti> loaded = load_cupti();
  stream = loaded ? Stream::open(identify_process()) : nullptr;
  if (stream == nullptr) return;
  cupti = *loaded;
  // The one subscriber owns CUPTI. To register buffers without being it would take another tool's.
  if (const CUptiResult said = cupti.subscribe(&subscriber, on_call, nullptr);
      said != CUPTI_SUCCESS) {
    return said == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED
               ? warn_of_no_gpu_activity("another profiler or debugger is using CUPTI")
               : warn_of_no_gpu_activity("CUPTI said ", text_of(said));
  }
  prepare_activity_buffers();
  stream->write(Type::CuptiAnchor, 0, cupti_anchor());
  running_in = getpid();
  const CUptiResult result = configure();
  if (result != CUPTI_SUCCESS || !start_flusher()) {
    is_given_up = true;
    let_go();
    return result != CUPTI_SUCCESS ? warn_of_no_gpu_activity("CUPTI said ", text_of(result))
                                   : warn_of_no_gpu_activity("no thread could be started");
  }
  enable_callbacks();
  follow_gate();
  atexit([] { finish(); });
}

}  // namespace

void switch_cupti_with_gate() {
  const int callers_errno = errno;
  if (running_in != getpid() || is_given_up) {
    cupti_tracing = Tracing::Unused;
  } else if (current_capture() == 0) {
    follow_gate();
  }
  errno = callers_errno;
}

WARPSIGHT_EXPORT int InitializeInjection() {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  if (join_session()) pthread_once(&once, start);
  return 1;
}

// For a program that begins to record itself. If CUDA has started, the driver will not call us, and
// has announced its devices and contexts already.
WARPSIGHT_EXPORT void warpsight_join_running_cuda() {
  void* driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
  CUresult (*count_devices)(int*) = nullptr;
  int count = 0;
  // It fails before cuInit.
  if (driver == nullptr || !find_symbol(driver, "cuDeviceGetCount", count_devices) ||
      count_devices(&count) != CUDA_SUCCESS)
    return;
  InitializeInjection();
  note("CUDA had started before the first block, so graphs that were captured by then have no ops");
  if (running_in != getpid() || is_given_up || cupti.enable_and_dump == nullptr) return;
  for (const CUpti_ActivityKind kind : kDescribingKinds) cupti.enable_and_dump(kind);
}

// CUPTI serves one profiler in a process. The program's own comes first, and keeps it.
WARPSIGHT_EXPORT void warpsight_give_up_cupti(const char* tool) {
  if (!join_session() || taken_by != nullptr) return;
  taken_by = strdup(tool);
  if (!finish()) return;
  follow_gate();
  let_go();
  TextBuffer<300> message;
  message.add("The program ran ");
  message.add(tool);
  message.add(
      ", which took over CUPTI, so GPU activity from then on is missing; remove it to record "
      "everything");
  warn(message.c_str());
}

}  // namespace warpsight::inject
