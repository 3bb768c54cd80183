#pragma once

#include <cstdint>
#include <functional>
#include <string_view>
#include <vector>

#include "base/progress.h"
#include "storage/build/linking.h"
#include "storage/build/window_filter.h"
#include "storage/model/run.h"

namespace warpsight {

// An event as an importer found it, with its time on the source's clock.
struct EventRecord {
  ThreadId thread{};
  SymbolId symbol{};
  Nanos start = 0;
  Nanos duration = 0;  // Ignored with kUnclosed.
  ArgsId args = kNoArgs;
  std::uint8_t flags = 0;
  // Joins an API call to the GPU work that it caused. 0 means none.
  std::uint64_t correlation = 0;
  // Each process counts correlation ids by itself. Where the source says which process a piece of
  // GPU work came from, give it and the calls of that process the same scope.
  std::uint32_t scope = 0;
};

inline bool has_possible_time(const EventRecord& event) {
  return is_time(event.start) && ((event.flags & kUnclosed) != 0 ||
                                  (event.duration >= 0 && event.duration <= kMaxDuration));
}

// What RunBuilder and SpillingBuilder do alike: all but the storing of events, flows and counters.
template <class AnyTimeline>
class BasicBuilder {
 public:
  // For the label, devices, metadata and diagnostics.
  Run& run() { return run_; }
  // For the call sites of samples and allocations. An event gives its stack as kCallStackKey.
  Stacks& stacks() { return timeline_.stacks; }

  // Each gives the same id for the same arguments.
  ProcessId process_id(std::string_view key);
  ThreadId thread_id(ProcessId process, std::string_view key);
  SymbolId symbol_id(std::string_view name, std::string_view category, Kind kind);

  // To fill in names. A reference is valid until the next process or thread is made.
  Process& process(ProcessId id) { return timeline_.processes[index_of(id)]; }
  Thread& thread(ThreadId id) { return timeline_.threads[index_of(id)]; }

  std::string_view name(SymbolId symbol) const {
    return timeline_.strings[timeline_.symbols[index_of(symbol)].name];
  }
  // Takes what was written, and makes the writer ready for the next event.
  Arguments arguments(ArgsWriter& writer) { return writer.intern(timeline_.args); }

  // Whether add() would keep the event. Asking saves storing the arguments of one that it would
  // not.
  bool wants(const EventRecord& event) {
    return filter_ == nullptr || filter_->keeps(event, timeline_);
  }
  bool keeps_all() const { return filter_ == nullptr; }
  bool wants_moment(Nanos time) const { return filter_ == nullptr || filter_->keeps_moment(time); }

  // Samples and allocations have their times on the source's clock. An allocation's op is found.
  void add_stack_sample(const StackSample& sample) { timeline_.samples.push_back(sample); }
  void add_allocation(const Allocation& allocation) { timeline_.allocations.push_back(allocation); }

 protected:
  BasicBuilder(AnyTimeline empty, WindowFilter* filter);
  // The position of a counter in the timeline's list, which is the list's size for a new one.
  std::size_t counter_index(ProcessId process, std::string_view counter, std::string_view series);

  WindowFilter* filter_;
  Run run_;
  AnyTimeline timeline_;

 private:
  // Each pool numbers the keys of one of the timeline's lists.
  StringPool process_keys_;
  StringPool thread_keys_;
  StringPool symbol_keys_;
  StringPool counter_keys_;
};

// Turns events in any order into a run with a timeline. Every importer of traces feeds one, so that
// sorting, nesting, linking and the checks for trouble exist once.
class RunBuilder : public BasicBuilder<Timeline> {
 public:
  // With a filter, it keeps only a part of what it is given.
  explicit RunBuilder(WindowFilter* filter = nullptr) : BasicBuilder({}, filter) {}

  ArgsStore& args() { return timeline_.args; }
  const Timeline& unfinished() const { return timeline_; }
  // Whether it has been given no event, sample or allocation, kept or not.
  bool is_empty() const;

  void add(const EventRecord& event);
  // `event.args` is not read.
  void add(EventRecord event, const Arguments& arguments);
  void add_flow(const FlowRecord& flow) { flows_.push_back(flow); }
  void add_sample(ProcessId process, std::string_view counter, std::string_view series,
                  Counter::Sample sample);
  void add_dependency(const DependencyRecord& dependency) { dependencies_.push_back(dependency); }
  void set_clock_base(Nanos base) { timeline_.clock_base = base; }

  // For sources in which an event's kind follows from metadata that may come after it.
  using Classifier = std::function<Kind(const Thread&, std::string_view name, Kind so_far)>;
  void reclassify(const Classifier& classify);
  // For sources in which an event's place, name or launch follows from other events.
  ThreadId thread_of(EventId event) const { return thread_of_[event]; }
  void move(EventId event, ThreadId thread) { thread_of_[event] = thread; }
  void rename(EventId event, SymbolId symbol) { timeline_.events.symbol[event] = symbol; }
  void set_args(EventId event, ArgsId args) { timeline_.events.args[event] = args; }
  void set_correlation(EventId event, std::uint64_t id) { correlate({.correlation = id}, event); }

  Run finish(Progress& progress) &&;

 private:
  void correlate(const EventRecord& event, EventId id);

  Column<EventId, ThreadId> thread_of_;
  Column<std::size_t, Correlation> correlations_;
  std::vector<FlowRecord> flows_;
  std::vector<DependencyRecord> dependencies_;
  StringPool wide_scopes_;
};

}  // namespace warpsight
