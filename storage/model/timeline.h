#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "storage/model/allocation.h"
#include "storage/model/args.h"
#include "storage/model/column.h"
#include "storage/model/dependency.h"
#include "storage/model/ids.h"
#include "storage/model/kind.h"
#include "storage/model/stack_sample.h"
#include "storage/model/stacks.h"
#include "storage/model/string_pool.h"

namespace warpsight {

// Times lie within ±146 years of their clock's zero and durations are under 104 days, which leaves
// room to add and subtract them.
inline constexpr Nanos kMaxTime = (Nanos{1} << 62) - (Nanos{1} << 55);
inline constexpr Nanos kMaxDuration = Nanos{1} << 53;

constexpr bool is_time(Nanos time) {
  return time >= -kMaxTime && time <= kMaxTime;
}

constexpr bool is_possible(const StackSample& sample) {
  return is_time(sample.time) && sample.weight >= 0 && sample.weight <= kMaxDuration;
}
constexpr bool is_possible(const Allocation& allocation) {
  const Nanos begin = allocation.allocated.value_or(-kMaxTime);
  const Nanos end = allocation.freed.value_or(kMaxTime);
  return is_time(begin) && is_time(end) && begin <= end && allocation.bytes >= 0 &&
         allocation.device >= Allocation::kHost;
}

// A host process or a GPU.
struct Process {
  std::string key;  // The source's pid.
  std::string name;
  std::string labels;
  std::int64_t sort_index = 0;
  std::optional<std::int64_t> device;  // Set for a GPU: the `index` of its Device.

  bool operator==(const Process&) const = default;
};

// A host thread or a GPU stream.
struct Thread {
  ProcessId process{};
  std::string key;  // The source's tid, or the stream's number.
  std::string name;
  std::int64_t sort_index = 0;

  bool operator==(const Thread&) const = default;
};

// Why a thread's events are on separate tracks: each track nests by itself.
// Tracks are stored in this order, so that a parent always comes before its children.
enum class TrackRole : std::uint8_t {
  Host,      // Ops, ranges and API calls.
  Python,    // Frames, which cross the ranges that they open and close.
  Overhead,  // Overhead records that name no thread.
  Async,
  Instants,
  Profiler,  // The profiler's own whole-trace span and marks.
  Stream,    // GPU work. It may overlap and never nests.
  GpuRanges,
  GpuSync,
};

std::string_view role_name(TrackRole role);
std::optional<TrackRole> role_named(std::string_view name);
constexpr bool is_on_gpu(TrackRole role) {
  return role >= TrackRole::Stream;
}

struct Track {
  ThreadId thread{};
  TrackRole role = TrackRole::Host;
  IdRange<EventId> events;

  bool operator==(const Track&) const = default;
};

// What events of one name share. Work that depends only on the name is done once for each symbol.
struct Symbol {
  StringId name{};
  StringId category{};  // As in the source.
  Kind kind = Kind::Other;

  bool operator==(const Symbol&) const = default;
};

// Bits of Events::flags. The values are saved in files.
inline constexpr std::uint8_t kInstant = 1;
inline constexpr std::uint8_t kUntimed = 2;   // Counted, but kept out of extents and statistics.
inline constexpr std::uint8_t kUnclosed = 4;  // Never ended, so it runs to the end of the trace.
inline constexpr std::uint8_t kAsync = 8;     // Belongs to a process and not to its call stack.
inline constexpr std::uint8_t kProfilerMark = 16;

// Sorted by track, then by start, with the longer of two events first.
struct Events {
  Column<EventId, Nanos> start;  // From Timeline::origin.
  Column<EventId, Nanos> duration;
  Column<EventId, SymbolId> symbol;
  // The event around this one. For GPU work and sync markers, the API call that caused them.
  // Always a lower id, or kNoEvent.
  Column<EventId, EventId> parent;
  Column<EventId, ArgsId> args;
  Column<EventId, std::uint8_t> flags;
};

// An arrow other than from a launch to its work: from a forward op to its backward op, for example.
struct Flow {
  EventId from{};
  EventId to{};
  StringId name{};

  bool operator==(const Flow&) const = default;
};

struct Counter {
  struct Sample {
    Nanos time = 0;
    double value = 0;

    bool operator==(const Sample&) const = default;
  };

  ProcessId process{};
  std::string name;
  std::string series;
  std::vector<Sample> samples;  // In time order.

  bool operator==(const Counter&) const = default;
};

// A timeline's clock, and the lists that its events refer to. A slice of it has the same lists.
struct TimelineLists {
  // The time of the first event on the source's clock, which for PyTorch counts from 1970.
  Nanos origin = 0;
  // The part of `origin` that the source gave apart from its events (baseTimeNanoseconds).
  Nanos clock_base = 0;
  // From the first event to the end of the last, the profiler's marks and untimed events aside.
  Nanos wall = 0;

  StringPool strings;
  ArgsStore args;
  std::vector<Symbol> symbols;
  std::vector<Process> processes;
  std::vector<Thread> threads;
  Stacks stacks;
  // The stack that the events of each argument set were recorded with. It ends with the last set
  // that has one, so a run with no stacks pays nothing.
  std::vector<CallSiteId> call_site_of_set;

  CallSiteId call_site(ArgSetId set) const {
    return index_of(set) < call_site_of_set.size() ? call_site_of_set[index_of(set)] : kNoCallSite;
  }
  const Thread& thread(const Track& of) const { return threads[index_of(of.thread)]; }
  const Process& process(const Track& of) const { return processes[index_of(thread(of).process)]; }
};

// Logarithmic in the number of tracks.
TrackId find_track(const std::vector<Track>& tracks, EventId event);

// What a Timeline and a SpilledTimeline have in common, whichever way their events are stored.
template <class AnyEvents>
struct BasicTimeline : TimelineLists {
  std::vector<Track> tracks;
  AnyEvents events;

  std::size_t size() const { return events.start.size(); }
  IdRange<EventId> all_events() const { return {0, size()}; }

  Nanos start(EventId event) const { return events.start[event]; }
  Nanos duration(EventId event) const { return events.duration[event]; }
  Nanos end(EventId event) const { return start(event) + duration(event); }
  Interval interval(EventId event) const { return {start(event), end(event)}; }
  EventId parent(EventId event) const { return events.parent[event]; }
  bool has_flag(EventId event, std::uint8_t flags) const {
    return (events.flags[event] & flags) != 0;
  }
  const Symbol& symbol(EventId event) const { return symbols[index_of(events.symbol[event])]; }
  Kind kind(EventId event) const { return symbol(event).kind; }
  std::string_view name(EventId event) const { return strings[symbol(event).name]; }

  TrackId track_of(EventId event) const { return find_track(tracks, event); }
  const Track& track(TrackId id) const { return tracks[index_of(id)]; }
};

// All that a trace holds. RunBuilder makes it, and nothing changes it afterwards.
struct Timeline : BasicTimeline<Events> {
  std::vector<Flow> flows;
  std::vector<Counter> counters;
  Column<std::size_t, StackSample> samples;     // In time order.
  Column<std::size_t, Allocation> allocations;  // In the order in which they were made.
  Column<std::size_t, Dependency> dependencies;

  std::vector<JsonMember> arguments(EventId event) const {
    return args.members(events.args[event]);
  }
  // The stack that was recorded with the event, or kNoCallSite. PythonStacks also finds the stack
  // of an event that lies inside Python slices.
  CallSiteId recorded_stack(EventId event) const {
    return call_site(args.set_of(events.args[event]));
  }

  // The innermost event of a nesting track that covers `span`, or kNoEvent.
  EventId innermost_around(const Track& on, Interval span) const;
};

}  // namespace warpsight
