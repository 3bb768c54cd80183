#include "storage/import/nsight/recording.h"

#include <set>

#include "base/text.h"

namespace warpsight::nsight {

using std::to_string;

Recording::Recording(const Tables& tables, WindowFilter* filter)
    : tables_(tables), builder_(filter) {
  for (const char* table : {"CUPTI_ACTIVITY_KIND_KERNEL", "CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL",
                            "CUPTI_ACTIVITY_KIND_MEMCPY", "CUPTI_ACTIVITY_KIND_MEMSET"}) {
    if (tables.has(table) && !tables.has_column(table, "globalPid")) {
      work_names_its_process_ = false;
    }
  }
  if (!tables.has_column("CUPTI_ACTIVITY_KIND_RUNTIME", "globalTid")) {
    work_names_its_process_ = false;
  }
}

ThreadId Recording::host_thread(std::int64_t pid, std::int64_t tid) {
  return known_threads_.get(std::array{pid, tid}, [&] {
    const ThreadId thread = builder_.thread_id(builder_.process_id(to_string(pid)), to_string(tid));
    host_threads_.push_back({thread, pid, tid});
    return thread;
  });
}

ThreadId Recording::stream(std::int64_t pid, std::int64_t device, std::int64_t stream) {
  return known_threads_.get(std::array{pid, device, stream}, [&] {
    // Not the bare number as the key: in a container, host processes have pids that small.
    const std::string name = "GPU " + to_string(device);
    const ProcessId gpu = builder_.process_id(name);
    builder_.process(gpu) = {.key = name, .name = name, .sort_index = device, .device = device};
    const ThreadId thread = builder_.thread_id(gpu, to_string(pid) + ':' + to_string(stream));
    streams_.push_back({thread, pid, stream});
    return thread;
  });
}

std::string Recording::name(std::optional<std::int64_t> string_id) {
  if (const auto text = tables_.string(string_id)) return valid_utf8(*text);
  std::string name = string_id ? "(no name " + to_string(*string_id) + ')' : "(no name)";
  run().diagnostics.add(DiagnosticCode::Repaired, "Names are missing from the database", name);
  return name;
}

std::int64_t Recording::device(std::int64_t pid, std::int64_t in_process) const {
  const auto found = devices_.find({pid, in_process});
  return found == devices_.end() ? in_process : found->second;
}

void Recording::add(EventRecord event, MaybeNanos start, MaybeNanos end, ArgSetId set,
                    std::span<const std::int64_t> own_values) {
  const auto is_possible = [](Nanos time) { return time >= -kMaxTime && time <= kMaxTime; };
  if ((event.flags & (kInstant | kUnclosed)) != 0) end = start;
  if (start && end) {
    event.start = *start;
    // The builder reports a negative duration; the subtraction must not overflow first.
    event.duration = is_possible(*start) && is_possible(*end) ? *end - *start : -1;
  } else {
    event.flags = kUntimed;
    const Timeline& timeline = builder_.unfinished();
    run().diagnostics.add(DiagnosticCode::Untimed, "Events have no time; they count as calls only",
                          timeline.strings[timeline.symbols[index_of(event.symbol)].name]);
  }
  if (!builder_.wants(event)) return;
  if (set != kEmptyArgSet) event.args = builder_.args().add(set, own_values);
  builder_.add(event);
}

void Recording::correlate(EventRecord& event, std::int64_t pid, std::int64_t correlation) const {
  // The ids have 32 bits, and nvprof stores them as signed.
  event.correlation = static_cast<std::uint32_t>(correlation);
  event.scope = work_names_its_process_ ? static_cast<std::uint32_t>(pid) : 0;
}

void Recording::name_host_threads() {
  for (const auto& [id, pid, tid] : host_threads_) {
    Thread& thread = builder_.thread(id);
    const std::string& name = thread_names_[{pid, tid}];
    thread.name = tid == kUnknown ? "no thread" : "thread " + thread.key;
    if (!name.empty()) thread.name += " (" + name + ')';
    thread.sort_index = tid;
    Process& process = builder_.process(thread.process);
    process.name = process_names_[pid];
    // Older exports name only threads, and a process goes by its first.
    if (process.name.empty()) process.name = thread_names_[{pid, pid}];
    if (process.name.empty())
      process.name = pid == kUnknown ? "no process" : "process " + process.key;
  }
}

void Recording::name_streams() {
  std::map<ProcessId, std::set<std::int64_t>> users_of_gpu;
  for (const Place& stream : streams_) {
    users_of_gpu[builder_.thread(stream.thread).process].insert(stream.pid);
  }
  for (const auto& [id, pid, number] : streams_) {
    Thread& thread = builder_.thread(id);
    thread.name = number == kUnknown ? "no stream" : "stream " + to_string(number);
    thread.sort_index = number;
    if (users_of_gpu[thread.process].size() == 1) {
      thread.key = to_string(number);
    } else {
      thread.name += " (pid " + to_string(pid) + ')';
    }
  }
}

Run Recording::finish(Progress& progress) && {
  name_host_threads();
  name_streams();
  if (builder_.is_empty()) {
    run().diagnostics.add(DiagnosticCode::Dropped,
                          "The database holds no CUDA, NVTX or system calls; check that the "
                          "program used the GPU and that the profiler traced CUDA");
  }
  return std::move(builder_).finish(progress);
}

}  // namespace warpsight::nsight
