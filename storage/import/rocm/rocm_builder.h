#pragma once

#include <array>
#include <string>
#include <string_view>

#include "storage/build/gpu_builder.h"
#include "storage/build/keyed_cache.h"

namespace warpsight::rocm {

// What all of rocprofv3's records have.
struct Span {
  MaybeNanos start;
  MaybeNanos end;
  std::int64_t correlation = 0;
};

struct Dispatch {
  std::int64_t device = 0;
  std::int64_t stream = kNoNumber;
  std::int64_t queue = kNoNumber;
  std::array<std::int64_t, 3> grid{};  // In work-items, not in workgroups.
  std::array<std::int64_t, 3> workgroup{};
  std::int64_t registers = kNoNumber;
  std::int64_t lds = kNoNumber;
  std::int64_t scratch = kNoNumber;
};

struct Copy {
  std::int64_t source = 0;  // The devices. That of the host is not used.
  std::int64_t destination = 0;
  std::int64_t stream = kNoNumber;
  std::int64_t bytes = kNoNumber;
};

// "Memcpy HtoD" for "MEMORY_COPY_HOST_TO_DEVICE".
std::string copy_name(std::string_view direction);

// Gives rocprofv3's records one meaning, whichever format they come in.
class RocmBuilder {
 public:
  explicit RocmBuilder(WindowFilter* filter) : gpu_(filter) {}

  GpuBuilder<RunBuilder>& gpu() { return gpu_; }
  Run& run() { return gpu_.run(); }

  // A call of the API `domain`, such as HIP_RUNTIME_API. For ROCTx, `message` names the range.
  void add_call(ThreadId thread, std::string_view domain, std::string_view function,
                std::string_view message, const Span& span);
  void add_kernel(std::string_view name, const Dispatch& dispatch, const Span& span);
  void add_copy(std::string_view direction, const Copy& copy, const Span& span);
  // Adds `value` to a counter of a dispatch, which has a value for each unit of the GPU.
  void add_counter(std::string_view kernel, std::int64_t dispatch, std::int64_t device,
                   std::string_view counter, double value);
  void note_unread(std::string_view what, std::int64_t count);

  // A run with nothing but counters has no timeline.
  Run finish(Progress& progress) &&;

 private:
  void add(const EventTemplate& event, const Span& span);

  GpuBuilder<RunBuilder> gpu_;
  KeyedCache<EventTemplate> known_;
  KeyedCache<std::size_t> metrics_;
  std::string key_;
};

}  // namespace warpsight::rocm
