#pragma once

#include "storage/model/run.h"
#include "storage/model/spilled_column.h"
#include "storage/model/track_search.h"

namespace warpsight {

// The arguments of one event. Few have more than one value of their own.
struct SpilledArgs {
  std::int64_t value = 0;  // The only one, or where they are in SpilledTimeline::more_values.
  ArgSetId set{};
  std::uint32_t count = 0;
};

struct SpilledEvents {
  explicit SpilledEvents(Scratch& in)
      : start(in), duration(in), symbol(in), parent(in), args(in), flags(in) {}

  SpilledColumn<EventId, Nanos> start;
  SpilledColumn<EventId, Nanos> duration;
  SpilledColumn<EventId, SymbolId> symbol;
  SpilledColumn<EventId, EventId> parent;
  SpilledColumn<EventId, SpilledArgs> args;
  SpilledColumn<EventId, std::uint8_t> flags;
};

struct SpilledCounter {
  ProcessId process{};
  std::string name;
  std::string series;
  SpilledList<Counter::Sample> samples;
};

// A Timeline with all that grows with its length in a Scratch. Its members have the same names and
// meanings, so that each rule is one template for both.
struct SpilledTimeline {
  explicit SpilledTimeline(Scratch& in) : events(in), more_values(in), flows(in) {}

  Nanos origin = 0;
  Nanos clock_base = 0;
  Nanos wall = 0;

  StringPool strings;
  ArgsStore args;  // Only its sets.
  std::vector<Symbol> symbols;
  std::vector<Process> processes;
  std::vector<Thread> threads;
  std::vector<Track> tracks;
  SpilledEvents events;
  SpilledList<std::int64_t> more_values;
  SpilledList<Flow> flows;
  std::vector<SpilledCounter> counters;

  Scratch& scratch() const { return flows.scratch(); }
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
  OwnValues own_values(const SpilledArgs& of) const;

  TrackId track_of(EventId event) const { return find_track(tracks, event); }
  const Track& track(TrackId id) const { return tracks[index_of(id)]; }
  const Thread& thread(const Track& of) const { return threads[index_of(of.thread)]; }
  const Process& process(const Track& of) const { return processes[index_of(thread(of).process)]; }
};

// A run that need not fit in memory.
struct SpilledRun {
  Run run;  // With no timeline.
  SpilledTimeline timeline;
};

Run load_run(const SpilledRun& spilled);
std::vector<Run> load_runs(std::vector<SpilledRun> spilled);

}  // namespace warpsight
