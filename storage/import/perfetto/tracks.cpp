#include "storage/import/perfetto/tracks.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/text.h"
#include "storage/build/keyed_cache.h"
#include "storage/import/protobuf/wire.h"

namespace warpsight::perfetto {

using protobuf::Field;
using protobuf::field_of;
using protobuf::for_each_field;

Tracks::Description& Tracks::track(std::uint64_t uuid) {
  const auto [entry, is_new] = tracks_.try_emplace(uuid);
  if (is_new) in_order_.push_back(&entry->second);
  entry->second.uuid = uuid;
  return entry->second;
}

void Tracks::describe(std::string_view track_descriptor) {
  enum {
    kUuid = 1,
    kName,
    kProcess,
    kThread,
    kParent,
    kCounter = 8,
    kStaticName = 10,
    kAtraceName = 13
  };
  enum { kPid = 1, kProcessName = 6 };
  Description& described = track(field_of(track_descriptor, kUuid).value);
  for_each_field(track_descriptor, [&](const Field& field) {
    if (field.number == kName || field.number == kStaticName || field.number == kAtraceName)
      described.name = valid_utf8(field.bytes);
    if (field.number == kParent) described.parent = field.value;
    if (field.number == kThread) describe_thread(described.uuid, field.bytes);
    if (field.number == kCounter) describe_counter(described, field.bytes);
    if (field.number != kProcess) return;
    described.pid = field_of(field.bytes, kPid).integer();
    if (const std::string_view name = field_of(field.bytes, kProcessName).bytes; !name.empty())
      process_names_[*described.pid] = valid_utf8(name);
  });
}

void Tracks::describe_thread(std::uint64_t uuid, std::string_view thread_descriptor) {
  enum { kPid = 1, kTid, kName = 5 };
  Description& described = track(uuid);
  described.pid = field_of(thread_descriptor, kPid).integer();
  described.tid = field_of(thread_descriptor, kTid).integer();
  if (const std::string_view name = field_of(thread_descriptor, kName).bytes; !name.empty())
    described.name = valid_utf8(name);
}

void Tracks::describe_counter(Description& track, std::string_view counter_descriptor) {
  enum { kUnit = 3, kMultiplier, kIsIncremental, kUnitName };
  constexpr std::array<std::string_view, 4> kUnits = {"", "ns", "count", "bytes"};
  const std::uint64_t unit = field_of(counter_descriptor, kUnit).value;
  track.unit = unit != 0 && unit < kUnits.size() ? kUnits[unit]
                                                 : field_of(counter_descriptor, kUnitName).bytes;
  const std::int64_t multiplier = field_of(counter_descriptor, kMultiplier).integer();
  track.scale = multiplier == 0 ? 1 : static_cast<double>(multiplier);
  track.is_incremental = field_of(counter_descriptor, kIsIncremental).value != 0;
}

void Tracks::name_processes(std::string_view process_tree) {
  enum { kProcesses = 1, kPid = 1, kCommand = 3 };
  for_each_field(process_tree, [this](const Field& process) {
    if (process.number != kProcesses) return;
    for_each_field(process.bytes, [&](const Field& field) {
      if (field.number == kCommand)
        process_names_.try_emplace(field_of(process.bytes, kPid).integer(),
                                   valid_utf8(field.bytes));
    });
  });
}

ProcessId Tracks::process_of(const Description& track, RunBuilder& builder, bool from_pytorch) {
  constexpr int kDeepest = 64;  // Parents can go in a circle.
  constexpr std::int64_t kOverheadPid = 0x7FFFFFFF;
  const Description* above = &track;
  for (int depth = 0;
       !above->pid && above->parent != 0 && tracks_.contains(above->parent) && depth < kDeepest;
       ++depth)
    above = &tracks_.at(above->parent);
  if (!above->pid) {
    const bool is_group = above != &track;
    const ProcessId group =
        builder.process_id(is_group ? "track " + std::to_string(above->uuid) : "tracks");
    builder.process(group).name = is_group ? above->name : "Tracks";
    return group;
  }
  const bool is_overhead = from_pytorch && above->pid == kOverheadPid;
  const ProcessId process = builder.process_id(is_overhead ? "-1" : std::to_string(*above->pid));
  builder.process(process).name = process_names_[*above->pid];
  return process;
}

void Tracks::add_events(Description& track, ProcessId process, RunBuilder& builder,
                        chrome::FlowChains& flows) {
  std::optional<ThreadId> made;
  const auto thread = [&] {
    if (made) return *made;
    made = builder.thread_id(
        process, track.tid ? std::to_string(*track.tid) : "track " + std::to_string(track.uuid));
    if (!track.name.empty()) builder.thread(*made).name = track.name;
    return *made;
  };
  const bool is_overhead = builder.process(process).key == "-1";
  for (const auto* list : {&track.events.begins, &track.events.whole}) {
    for (EventRecord event : *list) {
      if (event.thread == TrackEvents::kOnTrack) event.thread = thread();
      const bool is_unknown =
          builder.unfinished().symbols[index_of(event.symbol)].kind == Kind::Other;
      if (is_unknown && is_overhead) {
        event.symbol =
            builder.symbol_id(std::string(builder.name(event.symbol)), "overhead", Kind::Overhead);
      } else if (is_unknown && !track.tid) {
        event.flags |= kAsync;  // Nothing says that it is a thread's time.
      }
      builder.add(event);
    }
  }
  using Step = chrome::FlowChains::Step;
  for (const TrackEvents::FlowPoint& point : track.events.flow_points)
    flows.add(key_bytes(point.id),
              {{thread(), point.time}, point.symbol, point.is_last ? Step::End : Step::Middle});
}

void Tracks::add_to(RunBuilder& builder, bool from_pytorch, const Progress& progress) {
  chrome::FlowChains flows;
  for (Description* track : in_order_) {
    progress.check();
    TrackEvents& events = track->events;
    pair_slices(events, from_pytorch, builder);
    const bool is_on_gpu = std::ranges::none_of(events.begins, [](const EventRecord& event) {
      return event.thread == TrackEvents::kOnTrack;
    });
    if (is_on_gpu && events.whole.empty() && events.samples.empty() && events.flow_points.empty()) {
      for (const EventRecord& event : events.begins) builder.add(event);
    } else {
      const ProcessId process = process_of(*track, builder, from_pytorch);
      add_events(*track, process, builder, flows);
      double sum = 0;
      for (const Counter::Sample& sample : events.samples) {
        sum = (track->is_incremental ? sum : 0) + sample.value * track->scale;
        if (std::isfinite(sum)) {
          builder.add_sample(process, track->name, track->unit.empty() ? "value" : track->unit,
                             {sample.time, sum});
        } else {
          builder.run().diagnostics.add(DiagnosticCode::Dropped, "Counter samples are not numbers",
                                        track->name);
        }
      }
    }
    events = {};
  }
  flows.finish(builder);
}

}  // namespace warpsight::perfetto
