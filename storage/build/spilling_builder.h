#pragma once

#include "storage/build/run_builder.h"
#include "storage/model/spilled_timeline.h"

namespace warpsight {

// Gives the run that a RunBuilder would, by the same rules, in memory that does not grow with the
// number of events. Correlation ids must have 32 bits, and a GPU must be given its device.
class SpillingBuilder : public BasicBuilder<SpilledTimeline> {
 public:
  // With a filter, it keeps only a part of what it is given.
  explicit SpillingBuilder(Scratch& scratch, WindowFilter* filter = nullptr);

  Scratch& scratch() const { return timeline_.scratch(); }
  // Whether it has been given an event, kept or not.
  bool has_events() const { return has_events_; }

  // `event.args` is not read.
  void add(const EventRecord& event, const Arguments& arguments = {});
  void add_flow(const FlowRecord& flow);
  void add_sample(ProcessId process, std::string_view counter, std::string_view series,
                  Counter::Sample sample);
  void add_dependency(const DependencyRecord& dependency) { dependencies_.push_back(dependency); }

  SpilledRun finish(Progress& progress) &&;

 private:
  SpilledColumn<EventId, ThreadId> thread_of_;
  SpilledList<Correlation> correlations_;
  SpilledList<FlowRecord> flows_;
  SpilledList<DependencyRecord> dependencies_;
  bool has_events_ = false;
};

}  // namespace warpsight
