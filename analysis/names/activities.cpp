#include "analysis/names/activities.h"

#include "analysis/names/name_marks.h"

namespace warpsight {
namespace {

Activity activity_of_overhead(std::string_view name) {
  if (contains_any(name, {"Loading", "Compiler", "JIT"})) return Activity::Compiling;
  // A full command buffer is the GPU holding the host back, and unnamed records could be anything.
  if (contains_any(name, {"Command Buffer Full", "Unrecognized", "Unknown"})) return Activity::None;
  return Activity::Profiler;
}

Activity activity_of_call(std::string_view name) {
  if (contains(name, "Synchronize")) return Activity::Synchronising;
  if (contains_any(name, {"LaunchKernel", "LaunchCooperativeKernel"}) || is_graph_launch(name))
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
  const bool compiles =
      contains_any(name, {"(dynamo_timed)", "compile_inner", "backend_compile", "CompileProgram"});
  return compiles ? Activity::Compiling : Activity::None;
}

bool is_graph_launch(std::string_view call) {
  return contains(call, "GraphLaunch");
}

bool is_pageable_copy(std::string_view name, Kind kind) {
  return kind == Kind::Memcpy && contains(name, "Pageable");
}

bool blocks_the_host(std::string_view call, std::string_view copy) {
  return !contains(call, "Async") ? contains(call, "Memcpy") && !contains(copy, "DtoD")
                                  : contains(copy, "-> Pageable");
}

bool only_waits_for_device(std::string_view name) {
  return contains_any(name, {"Synchronize", "synchronize", "_local_scalar_dense", "Notify_Wait"});
}

bool may_wait_for_gpu(std::string_view call) {
  return contains_any(call, {"Synchronize", "Memcpy", "GraphLaunch", "Profiler", "Wait"});
}

}  // namespace warpsight
