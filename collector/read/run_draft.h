#pragma once

#include <map>

#include "collector/read/survey.h"
#include "storage/model/run_builder.h"

namespace warpsight::spool {

// A RunBuilder that speaks of surveyed processes, and names their threads and streams.
class RunDraft {
 public:
  explicit RunDraft(const Survey& survey) : survey_(survey) {}

  const Survey& survey() const { return survey_; }
  RunBuilder& builder() { return builder_; }
  Diagnostics& diagnostics() { return builder_.run().diagnostics; }

  ThreadId host_thread(const SurveyedProcess& process, std::uint64_t tid);
  // For overhead that belongs to no thread.
  ThreadId no_thread();
  // `stream` may be kNone. Its number is unique only within its context.
  ThreadId gpu_stream(const SurveyedProcess& process, std::int64_t gpu, std::uint32_t context,
                      std::uint32_t stream);
  void add(const EventRecord& event);

  // Adds the devices of `process`, with their samples from while there were events.
  void add_devices(const SurveyedProcess& process);
  Run finish(Progress& progress) &&;

 private:
  struct GpuStream {
    ThreadId thread{};
    std::uint32_t context = 0;
    std::uint32_t number = 0;
  };
  using StreamsByPid = std::map<std::uint32_t, std::vector<GpuStream>>;

  ProcessId gpu_process(std::int64_t gpu);

  const Survey& survey_;
  RunBuilder builder_;
  Interval extent_{kMaxTime, 0};
  std::map<std::int64_t, StreamsByPid> users_of_gpus_;
};

}  // namespace warpsight::spool
