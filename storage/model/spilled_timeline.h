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
struct SpilledTimeline : BasicTimeline<SpilledEvents> {
  explicit SpilledTimeline(Scratch& in)
      : BasicTimeline{{}, {}, SpilledEvents(in)},
        more_values(in),
        flows(in),
        samples(in),
        allocations(in),
        dependencies(in) {}

  SpilledList<std::int64_t> more_values;  // `args` holds only the sets.
  SpilledList<Flow> flows;
  std::vector<SpilledCounter> counters;
  SpilledList<StackSample> samples;
  SpilledList<Allocation> allocations;
  SpilledList<Dependency> dependencies;

  Scratch& scratch() const { return flows.scratch(); }
  OwnValues own_values(const SpilledArgs& of) const;
};

// A run that need not fit in memory.
struct SpilledRun {
  Run run;  // With no timeline.
  SpilledTimeline timeline;
};

Run load_run(const SpilledRun& spilled);
std::vector<Run> load_runs(std::vector<SpilledRun> spilled);

}  // namespace warpsight
