#pragma once

#include <array>
#include <memory>
#include <string_view>
#include <vector>

#include "analysis/gpu/gaps.h"
#include "analysis/gpu/occurrences.h"
#include "analysis/gpu/time_split.h"
#include "analysis/host/host_split.h"
#include "analysis/run/analysed_run.h"

// Where all the time of some windows goes. Headlines, findings and the explanation of a change
// come from these accounts, so they agree and always add up.
namespace warpsight {

// One GPU's work, indexed.
struct GpuWork {
  GpuWork(const AnalysedRun& run, const Steps& steps, ProcessId gpu, std::vector<EventId> work);

  ProcessId process;
  std::vector<EventId> events;  // In order of start. Never empty.
  GpuLayers layers;
  Gaps gaps;
};

// The work of each GPU that has any with a time.
std::vector<GpuWork> work_by_gpu(const AnalysedRun& run, const Steps& steps);
// Removes those with under a tenth of the work that the busiest has in the windows.
void drop_idle_gpus(std::vector<GpuWork>& gpus, const std::vector<Interval>& windows);

struct GpuAccount {
  TimeSplit split;
  // By GapCause. They add up to the idle time. An occurrence's event is the culprit, or else the
  // next work.
  std::array<Occurrences, kGapCauseCount> idle;
  Occurrences long_waits;  // Among those of GapCause::Queued.
  // Long waits after which the GPU caught up with a host that had not waited for it. Without them
  // it would have been idle as long, so they count as GapCause::Launching.
  Nanos harmless_waits = 0;

  const Occurrences& idle_for(GapCause cause) const { return idle[index_of(cause)]; }
};

GpuAccount account_for(const GpuWork& gpu, const std::vector<Interval>& windows);

struct HostAccount {
  std::array<Occurrences, kHostPartCount> parts;

  const Occurrences& of(HostPart part) const { return parts[index_of(part)]; }
};

// The thread that leads a run: that of its steps, the one that takes batches, or else the busiest.
std::optional<ThreadId> main_thread(const AnalysedRun& run, const Steps& steps);
// The layers of the main thread. Null if the run has no host thread.
std::unique_ptr<const HostLayers> host_layers(const AnalysedRun& run, const Steps& steps);
HostAccount account_for(const HostLayers& host, const std::vector<Interval>& windows);

// A share of some time that is no part of another.
struct TimePart {
  std::string_view key;
  std::string_view title;
  Nanos time = 0;
};

// Each list has the same parts in the same order every time, and adds up to the windows.
// Compute, exposed communication, exposed copies and idle.
std::vector<TimePart> parts_of(const TimeSplit& split);
// The parts of the split, with the causes of idle time in place of idle.
std::vector<TimePart> parts_of(const GpuAccount& account);
std::vector<TimePart> parts_of(const HostAccount& account);

}  // namespace warpsight
