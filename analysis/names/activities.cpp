#include "analysis/names/activities.h"

#include <unordered_set>
#include <utility>

#include "analysis/names/traits.h"
#include "storage/model/python_args.h"

namespace warpsight {
namespace {

Activity activity_of_overhead(std::string_view name) {
  if (contains_any(name, {"Loading", "Compiler", "JIT"})) return Activity::Compiling;
  // A full command buffer is the GPU holding the host back, and unnamed records could be anything.
  if (contains_any(name, {"Command Buffer Full", "Unrecognized", "Unknown"})) return Activity::None;
  return Activity::Profiler;
}

Activity activity_of_call(std::string_view name) {
  if (contains_any(name, {"Synchronize", "synchronizeStream", "urEventWait", "urQueueFinish"}))
    return Activity::Synchronising;
  if (contains_any(name, {"LaunchKernel", "LaunchCooperativeKernel", "EnqueueKernelLaunch"}) ||
      has_trait(name, Trait::GraphLaunch))
    return Activity::Launching;
  if (contains(name, "StreamBeginCapture")) return Activity::BeginningCapture;
  if (contains(name, "StreamEndCapture")) return Activity::EndingCapture;
  if (contains_any(name, {"ModuleLoad", "LibraryLoad", "CtxCreate", "cuInit", "PrimaryCtxRetain",
                          "GraphInstantiate", "cuLink"}))
    return Activity::Compiling;
  if (contains_any(name, {"Malloc", "Alloc", "Free", "HostRegister", "HostUnregister", "MemCreate",
                          "MemMap", "MemUnmap", "MemRelease", "MemSetAccess"}))
    return Activity::Allocating;
  return Activity::None;
}

}  // namespace

Activity activity_named(std::string_view name, Kind kind) {
  if (kind == Kind::Overhead) return activity_of_overhead(name);
  if (kind == Kind::Api) return activity_of_call(name);
  if (kind != Kind::Op && kind != Kind::Range && kind != Kind::Python) return Activity::None;
  if (name.starts_with("enumerate(DataLoader)") ||
      (contains(name, "dataloader.py") && name.ends_with("__next__")))
    return Activity::DataLoading;
  if (has_trait(name, Trait::WaitsForXla) && has_trait(name, Trait::OnlyWaitsForDevice))
    return Activity::Synchronising;
  if (name == kGcName || name == "<built-in function collect>") return Activity::CollectingGarbage;
  const bool compiles =
      name.starts_with(kCompilationPrefix) ||
      contains_any(name, {"(dynamo_timed)", "compile_inner", "backend_compile", "CompileProgram"});
  return compiles ? Activity::Compiling : Activity::None;
}

bool is_pageable_copy(std::string_view name, Kind kind) {
  return kind == Kind::Memcpy && contains(name, "Pageable");
}

bool blocks_the_host(std::string_view call, std::string_view copy) {
  return !contains(call, "Async") ? contains(call, "Memcpy") && !contains(copy, "DtoD")
                                  : contains(copy, "-> Pageable");
}

bool is_wait(std::string_view name, Kind kind) {
  if (owns_work(kind)) return name.starts_with("gloo:") || name.starts_with("mpi:");
  static const std::unordered_set<std::string_view> blocking_calls = {
      // For input.
      "poll", "ppoll", "select", "pselect", "epoll_wait", "epoll_pwait", "epoll_pwait2", "accept",
      "accept4", "recv", "recvfrom", "recvmsg", "recvmmsg", "msgrcv", "mq_receive",
      "mq_timedreceive",
      // For another thread.
      "futex", "sem_wait", "sem_timedwait", "sem_clockwait", "semop", "semtimedop",
      "pthread_cond_wait", "pthread_cond_timedwait", "pthread_cond_clockwait", "pthread_join",
      "pthread_timedjoin_np", "pthread_barrier_wait", "pthread_mutex_lock",
      "pthread_mutex_timedlock", "pthread_rwlock_rdlock", "pthread_rwlock_wrlock",
      "pthread_rwlock_timedrdlock", "pthread_rwlock_timedwrlock",
      // For a process, a signal or the clock.
      "wait", "wait3", "wait4", "waitid", "waitpid", "pause", "sigwait", "sigwaitinfo",
      "sigtimedwait", "sigsuspend", "sleep", "usleep", "nanosleep", "clock_nanosleep"};
  return kind == Kind::Other && blocking_calls.contains(name);
}

bool is_blocking_builtin(std::string_view name) {
  return name.starts_with("<built-in") &&
         contains_any(
             name, {"function sleep>", "function select>", "function waitpid>", "function fsync>",
                    "acquire of _thread.", "acquire of _multiprocessing.", "poll of select.",
                    "get of _queue.", "recv of ", "recv_into of ", "connect of "});
}

std::string_view worker_by_name(std::string_view name) {
  constexpr std::pair<std::string_view, std::string_view> kWorkerMarks[] = {
      {"pt_autograd", "autograd"},        {"autograd::engine::", "autograd"},
      {"AccumulateGrad", "autograd"},     {"pt_data_worker", "data loader"},
      {"): _worker_loop", "data loader"}, {"pt_data_pin", "pin memory"},
      {"_pin_memory_loop", "pin memory"}, {"pt_nccl_watchdg", "NCCL watchdog"},
      {"pt_gloo_runloop", "Gloo"},        {"tqdm/_monitor.py", "progress bar"}};
  for (const auto& [mark, worker] : kWorkerMarks) {
    if (contains(name, mark)) return worker;
  }
  return {};
}

}  // namespace warpsight
