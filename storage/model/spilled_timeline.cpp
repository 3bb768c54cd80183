#include "storage/model/spilled_timeline.h"

namespace warpsight {

OwnValues SpilledTimeline::own_values(const SpilledArgs& of) const {
  OwnValues own;
  if (of.count == 1) own.push_back(of.value);
  while (own.count < of.count)
    own.push_back(more_values[static_cast<std::size_t>(of.value) + own.count]);
  return own;
}

Run load_run(const SpilledRun& spilled) {
  const SpilledTimeline& from = spilled.timeline;
  require_memory_for(from.size());
  Run run = spilled.run;
  Timeline& to = run.timeline.emplace();
  static_cast<TimelineLists&>(to) = from;
  to.tracks = from.tracks;
  for (const EventId event : from.all_events()) {
    const SpilledArgs args = from.events.args[event];
    to.events.start.push_back(from.start(event));
    to.events.duration.push_back(from.duration(event));
    to.events.symbol.push_back(from.events.symbol[event]);
    to.events.parent.push_back(from.parent(event));
    to.events.args.push_back(to.args.add(args.set, from.own_values(args).span()));
    to.events.flags.push_back(from.events.flags[event]);
  }
  for (const Flow flow : from.flows) to.flows.push_back(flow);
  for (const SpilledCounter& counter : from.counters) {
    to.counters.push_back({counter.process, counter.name, counter.series});
    for (const Counter::Sample sample : counter.samples)
      to.counters.back().samples.push_back(sample);
  }
  for (const StackSample sample : from.samples) to.samples.push_back(sample);
  for (const Allocation allocation : from.allocations) to.allocations.push_back(allocation);
  for (const Dependency dependency : from.dependencies) to.dependencies.push_back(dependency);
  return run;
}

std::vector<Run> load_runs(std::vector<SpilledRun> spilled) {
  std::vector<Run> runs;
  runs.reserve(spilled.size());
  for (SpilledRun& each : spilled) {
    const SpilledRun freed_next = std::move(each);
    runs.push_back(load_run(freed_next));
  }
  return runs;
}

}  // namespace warpsight
