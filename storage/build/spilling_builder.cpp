#include "storage/build/spilling_builder.h"

#include "base/text.h"
#include "storage/build/arrange.h"
#include "storage/build/call_stacks.h"
#include "storage/build/checks.h"
#include "storage/build/event_times.h"

namespace warpsight {

SpillingBuilder::SpillingBuilder(Scratch& scratch, WindowFilter* filter)
    : BasicBuilder(SpilledTimeline(scratch), filter),
      thread_of_(scratch),
      correlations_(scratch),
      flows_(scratch),
      dependencies_(scratch) {}

void SpillingBuilder::add(const EventRecord& event, const Arguments& arguments) {
  has_events_ = true;
  if (!wants(event)) return;
  const auto id = id_at<EventId>(timeline_.size());
  if (id == kNoEvent)
    throw Error("it has more than four billion events; take a part of it with --from and --to");
  append_times(timeline_.events, event, timeline_, run().diagnostics);
  timeline_.events.symbol.push_back(event.symbol);
  thread_of_.push_back(event.thread);
  if (event.correlation != 0)
    correlations_.push_back({static_cast<std::uint32_t>(event.correlation), event.scope, id});

  const OwnValues& own = arguments.own;
  SpilledArgs args{.set = arguments.set};
  if (args.set != kEmptyArgSet) args.count = static_cast<std::uint32_t>(own.count);
  if (args.count == 1) args.value = own.values[0];
  if (args.count > 1) {
    args.value = std::ssize(timeline_.more_values);
    for (const std::int64_t value : own.span()) timeline_.more_values.push_back(value);
  }
  timeline_.events.args.push_back(args);
}

void SpillingBuilder::add_flow(const FlowRecord& flow) {
  // An end whose event was left out would go to an event around it.
  if (wants_moment(flow.from.time) && wants_moment(flow.to.time)) flows_.push_back(flow);
}

void SpillingBuilder::add_sample(ProcessId process, std::string_view counter,
                                 std::string_view series, Counter::Sample sample) {
  if (!has_possible_time(sample, counter, run().diagnostics)) return;
  std::vector<SpilledCounter>& counters = timeline_.counters;
  const std::size_t index = counter_index(process, counter, series);
  if (index == counters.size()) {
    counters.push_back({process, valid_utf8(counter), valid_utf8(series),
                        SpilledList<Counter::Sample>(scratch())});
  }
  if (wants_moment(sample.time)) counters[index].samples.push_back(sample);
}

SpilledRun SpillingBuilder::finish(Progress& progress) && {
  progress.begin("Sorting events");
  Diagnostics& diagnostics = run().diagnostics;
  settle_times(timeline_, filter_ != nullptr ? filter_->extent() : Extent(), diagnostics);
  arrange_in_tracks(timeline_, std::move(thread_of_), correlations_, progress);
  progress.begin("Linking launches");
  nest_events(timeline_);
  progress.check();
  link_launches(timeline_, std::move(correlations_), diagnostics);
  progress.check();
  link_lists(timeline_, flows_, dependencies_, keeps_all(), diagnostics);
  flows_.shorten_to(0);
  dependencies_.shorten_to(0);
  read_call_stacks(timeline_);
  check_durations(timeline_, diagnostics);
  return {std::move(run()), std::move(timeline_)};
}

}  // namespace warpsight
