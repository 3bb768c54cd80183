#pragma once

#include <map>
#include <tuple>

#include "storage/build/run_builder.h"
#include "storage/model/spilled_timeline.h"

namespace warpsight {

// Gives the run that a RunBuilder would, by the same rules, in memory that does not grow with the
// number of events. Correlation ids must have 32 bits, and a GPU must be given its device.
class SpillingBuilder {
 public:
  // With a filter, it keeps only a part of what it is given.
  explicit SpillingBuilder(Scratch& scratch, WindowFilter* filter = nullptr);

  Run& run() { return lists_.run(); }
  Scratch& scratch() const { return timeline_.scratch(); }

  ProcessId process_id(std::string_view key) { return lists_.process_id(key); }
  ThreadId thread_id(ProcessId process, std::string_view key) {
    return lists_.thread_id(process, key);
  }
  SymbolId symbol_id(std::string_view name, std::string_view category, Kind kind) {
    return lists_.symbol_id(name, category, kind);
  }
  Process& process(ProcessId id) { return lists_.process(id); }
  Thread& thread(ThreadId id) { return lists_.thread(id); }
  Stacks& stacks() { return timeline_.stacks; }
  std::string_view name(SymbolId symbol) const { return lists_.name(symbol); }
  // Takes what was written, and makes the writer ready for the next event.
  Arguments arguments(ArgsWriter& writer) { return writer.intern(timeline_.args); }

  // Whether it has been given an event, kept or not.
  bool has_events() const { return has_events_; }

  // `event.args` is not read.
  void add(const EventRecord& event, const Arguments& arguments = {});
  void add_flow(const FlowRecord& flow);
  void add_sample(ProcessId process, std::string_view counter, std::string_view series,
                  Counter::Sample sample);
  void add_stack_sample(const StackSample& sample) { timeline_.samples.push_back(sample); }
  void add_allocation(const Allocation& allocation) { timeline_.allocations.push_back(allocation); }
  void add_dependency(const DependencyRecord& dependency) { dependencies_.push_back(dependency); }

  SpilledRun finish(Progress& progress) &&;

 private:
  bool wants_moment(Nanos time) const { return filter_ == nullptr || filter_->keeps_moment(time); }

  WindowFilter* filter_;
  RunBuilder lists_;  // It is given no events.
  SpilledTimeline timeline_;
  SpilledColumn<EventId, ThreadId> thread_of_;
  SpilledList<Correlation> correlations_;
  SpilledList<FlowRecord> flows_;
  SpilledList<DependencyRecord> dependencies_;
  std::map<std::tuple<ProcessId, std::string, std::string>, std::size_t> counter_ids_;
  bool has_events_ = false;
};

}  // namespace warpsight
