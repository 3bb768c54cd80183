#include "collector/read/run_draft.h"

#include "base/text.h"

namespace warpsight::spool {

using std::to_string;

ThreadId RunDraft::host_thread(const SurveyedProcess& process, std::uint64_t tid) {
  const ProcessId owner = builder_.process_id(to_string(process.record.pid));
  // After an exec, the later program names the process.
  if (process.record.serial != 0 || builder_.process(owner).name.empty())
    builder_.process(owner).name = valid_utf8(process.name);
  const ThreadId id = builder_.thread_id(owner, to_string(tid));
  warpsight::Thread& thread = builder_.thread(id);
  if (!thread.name.empty()) return id;
  thread.name = "thread " + thread.key;
  thread.sort_index = static_cast<std::uint32_t>(tid);
  const auto named = process.thread_names.find(tid);
  if (named != process.thread_names.end() && !named->second.empty())
    thread.name += " (" + valid_utf8(named->second) + ')';
  return id;
}

ThreadId RunDraft::no_thread() {
  const ProcessId process = builder_.process_id("-1");
  builder_.process(process).name = "Overhead";
  return builder_.thread_id(process, "0");
}

ProcessId RunDraft::gpu_process(std::int64_t gpu) {
  const std::string name = "GPU " + to_string(gpu);
  const ProcessId id = builder_.process_id(name);
  builder_.process(id) = {.key = name, .name = name, .sort_index = gpu, .device = gpu};
  return id;
}

ThreadId RunDraft::gpu_stream(const SurveyedProcess& process, std::int64_t gpu,
                              std::uint32_t context, std::uint32_t stream) {
  const std::uint32_t pid = process.record.pid;
  if (stream == kNone) context = 0;
  const ThreadId thread = builder_.thread_id(
      gpu_process(gpu), to_string(pid) + ':' + to_string(context) + ':' + to_string(stream));
  users_of_gpus_[gpu][pid].insert({thread, context, stream});
  return thread;
}

void RunDraft::add(const EventRecord& event, const Arguments& arguments) {
  builder_.add(event, arguments);
  if ((event.flags & kUntimed) != 0) return;
  extent_.begin = std::min(extent_.begin, event.start);
  extent_.end = std::max(extent_.end, event.start + event.duration);
}

void RunDraft::add_devices(const SurveyedProcess& process) {
  std::vector<warpsight::Device>& listed = builder_.run().devices;
  for (const auto& entry : process.devices) {
    const SurveyedDevice& device = entry.second;
    const bool is_idle = !users_of_gpus_.contains(device.index);
    if ((is_idle && !users_of_gpus_.empty()) ||
        std::ranges::count(listed, device.index, &warpsight::Device::index) > 0)
      continue;
    const std::string name = valid_utf8(device.name);
    std::vector<JsonMember> properties = {{"id", to_string(device.index)},
                                          {"name", json_quote(name)}};
    for (std::size_t i = 0; i < kDeviceProperties.size(); ++i)
      properties.push_back(
          {std::string(kDeviceProperties[i]), to_string(device.record.properties[i])});
    listed.push_back({device.index, name, json_object(properties)});
    if (is_idle) continue;
    const ProcessId gpu = gpu_process(device.index);
    const StringPool& names = survey_.sample_names;
    for (const SurveyedSample sample : survey_.samples) {
      if (names[sample.gpu] != device.uuid) continue;
      const Nanos time = survey_.clock.at(sample.time);
      if (extent_.contains(time))
        builder_.add_sample(gpu, names[sample.counter], names[sample.unit], {time, sample.value});
    }
  }
}

SpilledRun RunDraft::finish(Progress& progress) && {
  for (const auto& [gpu, users] : users_of_gpus_) {
    for (const auto& [pid, streams] : users) {
      std::map<std::uint32_t, std::set<std::uint32_t>> contexts;
      for (const GpuStream& stream : streams) contexts[stream.number].insert(stream.context);
      for (const auto& [id, context, number] : streams) {
        warpsight::Thread& thread = builder_.thread(id);
        thread.sort_index = static_cast<std::int32_t>(number);
        thread.name = number == kNone ? "no stream" : "stream " + to_string(number);
        thread.key = to_string(thread.sort_index);
        if (contexts[number].size() > 1) {
          thread.key.insert(0, to_string(context) + ':');
          thread.name += " (context " + to_string(context) + ')';
        }
        if (users.size() > 1) {
          thread.key.insert(0, to_string(pid) + ':');
          thread.name += " (pid " + to_string(pid) + ')';
        }
      }
    }
  }
  std::ranges::sort(builder_.run().devices, {}, &warpsight::Device::index);
  return std::move(builder_).finish(progress);
}

}  // namespace warpsight::spool
