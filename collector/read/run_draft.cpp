#include "collector/read/run_draft.h"

namespace warpsight::spool {
namespace {

DeviceProperties properties_of(const Device& device) {
  const auto at = [&](std::size_t i) { return static_cast<std::int64_t>(device.properties[i]); };
  return {.memory = at(0),
          .major = at(1),
          .minor = at(2),
          .sms = at(3),
          .warp_size = at(4),
          .threads_per_block = at(5),
          .threads_per_sm = at(6),
          .registers_per_block = at(7),
          .registers_per_sm = at(8),
          .shared_per_block = at(9),
          .shared_per_sm = at(10)};
}

}  // namespace

ThreadId RunDraft::host_thread(const SurveyedProcess& process, std::uint64_t tid) {
  const std::int64_t pid = process.record.pid;
  // The recorder bears its program's pid, and after an exec the later program names the process.
  if (named_pids_.insert(pid).second || process.record.serial != 0)
    gpu_.name_process(pid, process.name);
  if (const auto named = process.thread_names.find(tid); named != process.thread_names.end())
    gpu_.name_thread(pid, static_cast<std::int64_t>(tid), named->second);
  return gpu_.host_thread(pid, static_cast<std::int64_t>(tid));
}

ThreadId RunDraft::no_thread() {
  gpu_.name_process(kNoNumber, "Overhead");
  return gpu_.host_thread(kNoNumber, kNoNumber);
}

void RunDraft::add(const EventRecord& event, const Arguments& arguments) {
  builder().add(event, arguments);
  extend_to({event.start, event.start + event.duration});
}

void RunDraft::add_devices(const SurveyedProcess& process) {
  for (const auto& entry : process.devices) {
    const SurveyedDevice& device = entry.second;
    const bool is_idle = !gpu_.has_streams(device.index);
    if (is_idle && gpu_.has_streams()) continue;
    if (!add_device(gpu_.run(), device.index, device.name, properties_of(device.record)) || is_idle)
      continue;
    const ProcessId gpu = gpu_.gpu_process(device.index);
    const StringPool& names = survey_.sample_names;
    for (const SurveyedSample sample : survey_.samples) {
      if (names[sample.gpu] != device.uuid) continue;
      const Nanos time = survey_.clock.at(sample.time);
      if (extent_.contains(time))
        builder().add_sample(gpu, names[sample.counter], names[sample.unit], {time, sample.value});
    }
  }
}

}  // namespace warpsight::spool
