#include "storage/import/chrome/ascend.h"

#include <algorithm>
#include <map>
#include <unordered_map>

#include "base/text.h"
#include "storage/import/core/device_names.h"
#include "storage/model/typed_args.h"

namespace warpsight::chrome {
namespace {

bool runs_tasks(const Process& process) {
  return contains(process.name, "Ascend Hardware");
}
bool runs_collectives(const Process& process) {
  return process.name.ends_with("HCCL") || process.name.ends_with("Communication");
}
bool is_on_npu(const Process& process) {
  return runs_tasks(process) || runs_collectives(process) || process.labels.starts_with("NPU") ||
         process.name.ends_with("Overlap Analysis");
}

// Tasks that compute have the name of their op, and all others that of their type.
Kind kind_of_task(std::string_view name, bool collectives_are_apart) {
  std::string type = to_lower(name);
  std::ranges::replace(type, ' ', '_');
  const auto begins = [&type](std::initializer_list<std::string_view> prefixes) {
    return std::ranges::any_of(prefixes, [&](std::string_view it) { return type.starts_with(it); });
  };
  if (begins({"memcpy"})) return Kind::Memcpy;
  if (begins({"event_", "notify_", "write_value", "mem_wait", "mem_write", "capture_", "profiling_",
              "profiler_", "stream_", "label_", "model_", "place_holder", "davinci_event"}))
    return Kind::Sync;
  // The pieces of a collective, which counts whole.
  if (begins({"sdma", "rdma", "reduce_inline", "reduce_async", "ffts", "hcom_"}))
    return collectives_are_apart ? Kind::GpuRange : Kind::Kernel;
  return Kind::Kernel;
}

void classify_ascend(RunBuilder& builder) {
  const std::vector<Process>& processes = builder.unfinished().processes;
  const bool collectives_are_apart = std::ranges::any_of(processes, runs_collectives);
  builder.reclassify([&](const Thread& thread, std::string_view name, Kind so_far) {
    const Process& process = processes[index_of(thread.process)];
    if (so_far != Kind::Other) return so_far;
    if (runs_tasks(process)) return kind_of_task(name, collectives_are_apart);
    if (runs_collectives(process) && contains(thread.name, "Communication")) return Kind::Kernel;
    if (is_on_npu(process)) return Kind::GpuRange;
    return process.name.ends_with("CANN") || name.starts_with("Enqueue") ? Kind::Api : Kind::Other;
  });
}

// All that is on one device goes into one process, and CANN's calls onto the threads that made
// them, where they would otherwise count a second time.
void join_processes(RunBuilder& builder) {
  const Timeline& timeline = builder.unfinished();
  std::map<std::string, ProcessId> devices;  // By label.
  for (const ProcessId id : IdRange<ProcessId>{0, timeline.processes.size()}) {
    Process& process = builder.process(id);
    if (!runs_tasks(process)) continue;
    process.device = number_after(process.labels, "NPU").value_or(std::ssize(devices));
    devices.emplace(process.labels, id);
  }
  const auto is_cann = [&](const Thread& thread) {
    return timeline.processes[index_of(thread.process)].name.ends_with("CANN");
  };
  std::map<std::string, ThreadId> host_threads;  // By tid.
  for (const ThreadId id : IdRange<ThreadId>{0, timeline.threads.size()}) {
    Thread& thread = builder.thread(id);
    const Process& process = timeline.processes[index_of(thread.process)];
    if (!is_on_npu(process) && !is_cann(thread)) host_threads.emplace(thread.key, id);
    const auto device = devices.find(process.labels);
    if (!is_on_npu(process) || runs_tasks(process) || device == devices.end()) continue;
    thread.key = process.name + ' ' + thread.key;
    thread.name = process.name + ": " + thread.name;
    thread.sort_index = std::clamp<std::int64_t>(thread.sort_index, 0, 1 << 16) +
                        (runs_collectives(process) ? 1 << 17 : 1 << 18);
    thread.process = device->second;
  }
  for (const EventId event : timeline.all_events()) {
    const Thread& thread = builder.thread(builder.thread_of(event));
    if (!is_cann(thread)) continue;
    if (const auto same = host_threads.find(thread.key); same != host_threads.end())
      builder.move(event, same->second);
  }
}

struct AscendIds {
  MaybeInteger connection;  // Joins a call of CANN to its tasks.
  MaybeInteger queued;      // Joins an Enqueue to its Dequeue.

  auto fields() {
    return std::to_array<ArgField>({{"connection_id", &connection}, {"correlation_id", &queued}});
  }
};

// An op puts its launch into a queue, and another thread takes it out and calls CANN. So the work
// of a call inside a Dequeue belongs to the Enqueue, and that of any other call to the call.
void link_tasks(RunBuilder& builder) {
  constexpr std::uint64_t kDirect = std::uint64_t{1} << 62;
  const Timeline& timeline = builder.unfinished();
  ArgsReader<AscendIds> ids(timeline);
  std::map<std::pair<ThreadId, Nanos>, EventId> dequeues;
  for (const EventId event : timeline.all_events()) {
    if (timeline.name(event).starts_with("Dequeue") && ids.of(event).queued)
      dequeues[{builder.thread_of(event), timeline.start(event)}] = event;
  }
  const auto dequeue_around = [&](EventId call) {
    auto found = dequeues.upper_bound({builder.thread_of(call), timeline.start(call)});
    if (found == dequeues.begin()) return kNoEvent;
    const auto& [place, dequeue] = *--found;
    return place.first == builder.thread_of(call) && timeline.end(dequeue) >= timeline.start(call)
               ? dequeue
               : kNoEvent;
  };
  std::unordered_map<std::int64_t, std::uint64_t> correlations;
  for (const EventId event : timeline.all_events()) {
    if (timeline.kind(event) != Kind::Api || !ids.of(event).connection) continue;
    const std::int64_t connection = *ids.of(event).connection;
    const EventId dequeue = dequeue_around(event);
    const std::uint64_t id = dequeue == kNoEvent
                                 ? kDirect | static_cast<std::uint64_t>(connection)
                                 : static_cast<std::uint64_t>(ids.of(dequeue).queued.value_or(0));
    if (correlations.emplace(connection, id).second && dequeue == kNoEvent)
      builder.set_correlation(event, id);
  }
  for (const EventId event : timeline.all_events()) {
    if (!is_gpu_work(timeline.kind(event)) && timeline.kind(event) != Kind::Sync) continue;
    const auto found = correlations.find(ids.of(event).connection.value_or(-1));
    if (found != correlations.end()) builder.set_correlation(event, found->second);
  }
}

}  // namespace

bool is_ascend_trace(const Timeline& timeline) {
  return std::ranges::any_of(timeline.processes, runs_tasks);
}

void apply_ascend(RunBuilder& builder) {
  classify_ascend(builder);
  join_processes(builder);
  link_tasks(builder);
}

}  // namespace warpsight::chrome
