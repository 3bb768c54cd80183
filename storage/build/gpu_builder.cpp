#include "storage/build/gpu_builder.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/text.h"
#include "storage/build/cupti_names.h"
#include "storage/build/spilling_builder.h"

namespace warpsight {
namespace {

std::string_view category_in_pytorch(std::string_view name, Kind kind) {
  switch (kind) {
    case Kind::Api:
      return name.starts_with("cu") && !name.starts_with("cuda") ? "cuda_driver" : "cuda_runtime";
    case Kind::Memcpy:
      return "gpu_memcpy";
    case Kind::Memset:
      return "gpu_memset";
    case Kind::Sync:
      return "cuda_sync";
    default:
      return kind_name(kind);
  }
}

}  // namespace

MaybeNanos duration_between(MaybeNanos start, MaybeNanos end) {
  if (!start || !end) return std::nullopt;
  return is_time(*start) && is_time(*end) ? *end - *start : -1;
}

bool add_device(Run& run, std::int64_t index, std::string_view name,
                const DeviceProperties& properties) {
  const auto place = std::ranges::lower_bound(run.devices, index, {}, &Device::index);
  if (place != run.devices.end() && place->index == index) {
    if (place->name.empty()) place->name = valid_utf8(name);
    return false;
  }
  Device& device = *run.devices.insert(place, {index, valid_utf8(name)});
  if (properties == DeviceProperties()) return true;
  ArgsWriter writer;
  append_args(writer.number("id", index).text("name", device.name), properties);
  ArgsStore store;
  device.properties = store.json(writer.intern(store));
  return true;
}

template <class Builder>
ThreadId GpuBuilder<Builder>::host_thread(std::int64_t pid, std::int64_t tid) {
  const auto [entry, is_new] = host_threads_.try_emplace({pid, tid});
  if (is_new) {
    entry->second =
        builder_.thread_id(builder_.process_id(std::to_string(pid)), std::to_string(tid));
  }
  return entry->second;
}

template <class Builder>
ProcessId GpuBuilder<Builder>::gpu_process(std::int64_t device) {
  // Not the bare number as the key: in a container, host processes have pids that small.
  const std::string name = "GPU " + std::to_string(device);
  const ProcessId gpu = builder_.process_id(name);
  builder_.process(gpu) = {.key = name, .name = name, .sort_index = device, .device = device};
  return gpu;
}

template <class Builder>
ThreadId GpuBuilder<Builder>::stream(std::int64_t pid, const StreamArgs& place) {
  const std::int64_t device = place.device.value_or(0);
  const std::int64_t number = place.stream.value_or(kNoNumber);
  const std::int64_t context = number == kNoNumber ? kNoNumber : place.context.value_or(kNoNumber);
  ThreadsByContext& threads = gpus_[device][pid][number];
  // A record that names no context is on the same stream as those that do.
  if (context == kNoNumber && !threads.empty()) return threads.begin()->second;
  if (const auto unnamed = threads.extract(kNoNumber)) threads[context] = unnamed.mapped();
  const auto [entry, is_new] = threads.try_emplace(context);
  if (is_new) {
    entry->second =
        builder_.thread_id(gpu_process(device), fmt::format("{}:{}:{}", pid, context, number));
  }
  return entry->second;
}

template <class Builder>
SymbolId GpuBuilder<Builder>::symbol(std::string_view name, Kind kind) {
  return builder_.symbol_id(kind == Kind::Api ? cupti::plain_call_name(name) : name,
                            category_in_pytorch(name, kind), kind);
}

template <class Builder>
EventTemplate GpuBuilder<Builder>::describe(ThreadId thread, SymbolId symbol, ArgsWriter& args) {
  return {thread, symbol, builder_.arguments(args)};
}

template <class Builder>
EventTemplate GpuBuilder<Builder>::call(ThreadId thread, std::string_view name,
                                        std::int64_t result) {
  ArgsWriter args;
  append_args(args, ApiCallArgs{0, result == 0 ? MaybeInteger() : result});
  EventTemplate event = describe(thread, symbol(name, Kind::Api), args);
  event.has_correlation = true;
  return event;
}

template <class Builder>
void GpuBuilder<Builder>::add(const EventTemplate& event, MaybeNanos start, MaybeNanos duration,
                              std::uint64_t correlation) {
  EventRecord record{.thread = event.thread,
                     .symbol = event.symbol,
                     .flags = event.flags,
                     .correlation = correlation,
                     .scope = event.scope};
  if ((event.flags & (kInstant | kUnclosed)) != 0) duration = 0;
  if (start && duration) {
    record.start = *start;
    record.duration = *duration;
  } else {
    record.flags = kUntimed;
    run().diagnostics.add(DiagnosticCode::Untimed, "Events have no time; they count as calls only",
                          builder_.name(event.symbol));
  }
  Arguments arguments = event.arguments;
  if (event.has_correlation) arguments.own.values[0] = static_cast<std::int64_t>(correlation);
  builder_.add(record, arguments);
}

template <class Builder>
void GpuBuilder<Builder>::name_host_threads() {
  for (const auto& [numbers, id] : host_threads_) {
    const auto [pid, tid] = numbers;
    Thread& thread = builder_.thread(id);
    thread.name = tid == kNoNumber ? "no thread" : "thread " + thread.key;
    if (const std::string& name = thread_names_[numbers]; !name.empty())
      thread.name += " (" + valid_utf8(name) + ')';
    thread.sort_index = tid;
    Process& process = builder_.process(thread.process);
    process.name = valid_utf8(process_names_[pid]);
    // Some sources name only threads, and a process goes by its first.
    if (process.name.empty()) process.name = valid_utf8(thread_names_[{pid, pid}]);
    if (process.name.empty())
      process.name = pid == kNoNumber ? "no process" : "process " + process.key;
  }
}

// A stream's name and key have its context and its process only where its number is not enough.
template <class Builder>
void GpuBuilder<Builder>::name_streams() {
  for (const auto& [device, users] : gpus_) {
    for (const auto& [pid, streams] : users) {
      for (const auto& [number, contexts] : streams) {
        for (const auto& [context, id] : contexts) {
          Thread& thread = builder_.thread(id);
          thread.sort_index = number;
          thread.key = std::to_string(number);
          thread.name = number == kNoNumber ? "no stream" : "stream " + thread.key;
          if (contexts.size() > 1) {
            thread.key = fmt::format("{}:{}", context, thread.key);
            thread.name += fmt::format(" (context {})", context);
          }
          if (users.size() > 1) {
            thread.key = fmt::format("{}:{}", pid, thread.key);
            thread.name += fmt::format(" (pid {})", pid);
          }
        }
      }
    }
  }
}

template class GpuBuilder<RunBuilder>;
template class GpuBuilder<SpillingBuilder>;

}  // namespace warpsight
