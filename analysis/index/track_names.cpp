#include "analysis/index/track_names.h"

#include <algorithm>

#include "analysis/index/gpu_activity.h"
#include "analysis/names/activities.h"
#include "base/text.h"

namespace warpsight {
namespace {

// Tracks are described by a few events, so that naming does not scan a whole trace.
IdRange<EventId> sample_of(const Track& track) {
  return {track.events.first, std::min(track.events.last, track.events.first + 200)};
}

std::string stream_use(const Timeline& timeline, const Track& track) {
  Nanos compute = 0;
  Nanos communication = 0;
  Nanos copies = 0;
  // A program's first work is the copies of its weights, so this looks along the whole stream.
  const std::size_t stride = track.events.size() / 200 + 1;
  for (std::size_t i = 0; i < track.events.size(); i += stride) {
    const auto event = static_cast<EventId>(track.events.first + i);
    const bool is_kernel = timeline.kind(event) == Kind::Kernel;
    (!is_kernel                            ? copies
     : is_collective(timeline.name(event)) ? communication
                                           : compute) += timeline.duration(event);
  }
  if (communication > compute) return "collectives";
  return compute == 0 && copies > 0 ? "copies" : "compute";
}

Caption thread_caption(const Timeline& timeline, const Track& track) {
  const Thread& thread = timeline.thread(track);
  // Kineto calls every thread "thread 123 (python)".
  const bool has_own_name = !thread.name.empty() && !thread.name.starts_with("thread ");
  if (has_own_name) return {thread.name, contains(thread.name, thread.key) ? "" : thread.key};
  if (thread.key == timeline.process(track).key && thread.key != "0") return {"main thread"};
  if (const std::string_view worker = worker_by_name(thread.name); !worker.empty())
    return {std::string(worker), thread.key};
  for (const EventId event : sample_of(track)) {
    if (const std::string_view worker = worker_by_name(timeline.name(event)); !worker.empty())
      return {std::string(worker), thread.key};
  }
  bool is_overhead = true;
  for (const EventId event : sample_of(track))
    is_overhead &= timeline.kind(event) == Kind::Overhead;
  return is_overhead ? Caption{"overhead", thread.key} : Caption{"thread " + thread.key};
}

}  // namespace

std::string gpu_name(const Process& gpu) {
  if (gpu.device) return "GPU " + std::to_string(*gpu.device);
  if (!gpu.labels.empty()) return gpu.labels;
  return gpu.name.empty() ? gpu.key : gpu.name;
}

std::string device_model(const Run& run, const Process& gpu) {
  for (const Device& device : run.devices) {
    if (device.index == gpu.device) return device.name;
  }
  // ROCm numbers its events' devices apart from its list of them. If all are alike, no matter.
  const auto is_like_first = [&](const Device& device) {
    return device.name == run.devices[0].name;
  };
  return !run.devices.empty() && std::ranges::all_of(run.devices, is_like_first)
             ? run.devices[0].name
             : "";
}

Caption track_caption(const Timeline& timeline, const Track& track) {
  const Thread& thread = timeline.thread(track);
  const bool named = !thread.name.empty() && !thread.name.starts_with("stream ");
  const std::string stream = named                       ? thread.name
                             : parse_integer(thread.key) ? "Stream " + thread.key
                                                         : thread.key;
  switch (track.role) {
    case TrackRole::Stream:
      return {stream, named ? "" : stream_use(timeline, track)};
    case TrackRole::GpuRanges:
      return {stream, "ranges"};
    case TrackRole::GpuSync:
      return {stream, "sync"};
    case TrackRole::Overhead:
      return {"Overhead"};
    case TrackRole::Profiler:
      return {"Profiler"};
    case TrackRole::Python:
      return {thread_caption(timeline, track).name, "Python"};
    case TrackRole::Async:
      return {thread_caption(timeline, track).name, "async"};
    case TrackRole::Instants:
      return {thread_caption(timeline, track).name, "instants"};
    default:
      return thread_caption(timeline, track);
  }
}

}  // namespace warpsight
