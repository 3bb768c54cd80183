#pragma once

#include <map>
#include <set>

#include "collector/read/survey.h"
#include "storage/build/spilling_builder.h"

namespace warpsight::spool {

// For a table of what was worked out before. A program can make up names for ever, so none may
// grow with them.
template <class Cache>
void forget_if_full(Cache& cache) {
  constexpr std::size_t kMostEntries = 1 << 14;
  if (cache.size() >= kMostEntries) cache.clear();
}

// A builder that speaks of surveyed processes, and names their threads and streams.
class RunDraft {
 public:
  RunDraft(const Survey& survey, Scratch& scratch, WindowFilter* filter)
      : survey_(survey), builder_(scratch, filter) {}

  const Survey& survey() const { return survey_; }
  SpillingBuilder& builder() { return builder_; }
  Diagnostics& diagnostics() { return builder_.run().diagnostics; }

  ThreadId host_thread(const SurveyedProcess& process, std::uint64_t tid);
  // For overhead that belongs to no thread.
  ThreadId no_thread();
  // `stream` may be kNone. Its number is unique only within its context.
  ThreadId gpu_stream(const SurveyedProcess& process, std::int64_t gpu, std::uint32_t context,
                      std::uint32_t stream);
  void add(const EventRecord& event, const Arguments& arguments = {});

  // Adds the devices of `process`, with their samples from while there were events.
  void add_devices(const SurveyedProcess& process);
  SpilledRun finish(Progress& progress) &&;

 private:
  struct GpuStream {
    ThreadId thread{};
    std::uint32_t context = 0;
    std::uint32_t number = 0;

    auto operator<=>(const GpuStream&) const = default;
  };
  using StreamsByPid = std::map<std::uint32_t, std::set<GpuStream>>;

  ProcessId gpu_process(std::int64_t gpu);

  const Survey& survey_;
  SpillingBuilder builder_;
  Interval extent_{kMaxTime, 0};
  std::map<std::int64_t, StreamsByPid> users_of_gpus_;
};

}  // namespace warpsight::spool
