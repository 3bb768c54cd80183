#include "storage/build/run_builder.h"

#include <algorithm>
#include <array>
#include <unordered_map>

#include "base/text.h"
#include "storage/build/arrange.h"
#include "storage/build/call_stacks.h"
#include "storage/build/checks.h"
#include "storage/build/event_times.h"
#include "storage/build/memory_marks.h"
#include "storage/model/typed_args.h"

namespace warpsight {
namespace {

constexpr std::size_t kEventsPerMemoryCheck = 1 << 20;

// A key for a StringPool made of small numbers.
template <class... Ids>
std::string key_of(Ids... ids) {
  const std::array numbers = {static_cast<std::uint32_t>(ids)...};
  return {reinterpret_cast<const char*>(numbers.data()), sizeof numbers};
}

// A process with a stream is a GPU. Its number is in its events' arguments, or else it is its pid.
void number_devices(Timeline& timeline) {
  for (const Track& track : timeline.tracks) {
    Process& process = timeline.processes[index_of(timeline.thread(track).process)];
    if (track.role != TrackRole::Stream || process.device) continue;
    process.device = read_args<StreamArgs>(timeline, *track.events.begin()).device;
    if (!process.device) process.device = parse_scaled(process.key, 0);
  }
}

}  // namespace

template <class AnyTimeline>
BasicBuilder<AnyTimeline>::BasicBuilder(AnyTimeline empty, WindowFilter* filter)
    : filter_(filter), timeline_(std::move(empty)) {
  timeline_.strings.intern("");
}

template <class AnyTimeline>
ProcessId BasicBuilder<AnyTimeline>::process_id(std::string_view key) {
  const std::size_t index = index_of(process_keys_.intern(key));
  if (index == timeline_.processes.size()) timeline_.processes.push_back({.key = valid_utf8(key)});
  return id_at<ProcessId>(index);
}

template <class AnyTimeline>
ThreadId BasicBuilder<AnyTimeline>::thread_id(ProcessId process, std::string_view key) {
  const std::size_t index = index_of(thread_keys_.intern(key_of(process).append(key)));
  if (index == timeline_.threads.size()) timeline_.threads.push_back({process, valid_utf8(key)});
  return id_at<ThreadId>(index);
}

template <class AnyTimeline>
SymbolId BasicBuilder<AnyTimeline>::symbol_id(std::string_view name, std::string_view category,
                                              Kind kind) {
  const auto intern = [this](std::string_view text) {
    const auto known = timeline_.strings.find(text);
    return known ? *known : timeline_.strings.intern(valid_utf8(text));
  };
  const Symbol symbol{intern(name), intern(category), kind};
  const std::size_t index =
      index_of(symbol_keys_.intern(key_of(symbol.name, symbol.category, kind)));
  if (index == timeline_.symbols.size()) timeline_.symbols.push_back(symbol);
  return id_at<SymbolId>(index);
}

template <class AnyTimeline>
std::size_t BasicBuilder<AnyTimeline>::counter_index(ProcessId process, std::string_view counter,
                                                     std::string_view series) {
  return index_of(
      counter_keys_.intern(key_of(process, counter.size()).append(counter).append(series)));
}

template class BasicBuilder<Timeline>;
template class BasicBuilder<SpilledTimeline>;

bool RunBuilder::is_empty() const {
  return timeline_.size() == 0 && timeline_.counters.empty() && timeline_.samples.empty() &&
         timeline_.allocations.empty() && (filter_ == nullptr || filter_->extent().empty());
}

void RunBuilder::add(const EventRecord& event) {
  if (!wants(event)) return;
  const auto id = id_at<EventId>(timeline_.size());
  if (id == kNoEvent)
    throw Error(std::string("it has more than four billion events; ") + kHowToOpenAPart);
  if ((index_of(id) + 1) % kEventsPerMemoryCheck == 0) require_memory_to_finish(index_of(id), -1);
  Events& events = timeline_.events;
  append_times(events, event, timeline_, run_.diagnostics);
  events.symbol.push_back(event.symbol);
  events.args.push_back(event.args);
  thread_of_.push_back(event.thread);
  if (event.correlation != 0) correlate(event, id);
}

void RunBuilder::add(EventRecord event, const Arguments& arguments) {
  if (!wants(event)) return;
  event.args = timeline_.args.add(arguments.set, arguments.own.span());
  add(event);
}

// Nearly all ids have 32 bits. The upper half of one that has more makes a scope of its own.
void RunBuilder::correlate(const EventRecord& event, EventId id) {
  std::uint32_t scope = event.scope;
  if (const std::uint64_t upper = event.correlation >> 32; upper != 0)
    scope = 1U << 31 | static_cast<std::uint32_t>(wide_scopes_.intern(key_of(scope, upper)));
  correlations_.push_back({static_cast<std::uint32_t>(event.correlation), scope, id});
}

void RunBuilder::add_sample(ProcessId process, std::string_view counter, std::string_view series,
                            Counter::Sample sample) {
  if (!has_possible_time(sample, counter, run_.diagnostics)) return;
  const std::size_t index = counter_index(process, counter, series);
  if (index == timeline_.counters.size()) {
    timeline_.counters.push_back({process, valid_utf8(counter), valid_utf8(series)});
  }
  // A trace of counters alone has its extent from them, so it is kept whole.
  if (wants_moment(sample.time) || filter_->extent().empty())
    timeline_.counters[index].samples.push_back(sample);
}

void RunBuilder::reclassify(const Classifier& classify) {
  std::unordered_map<std::uint64_t, SymbolId> known;
  for (const EventId event : timeline_.all_events()) {
    SymbolId& symbol = timeline_.events.symbol[event];
    const std::uint64_t key = std::uint64_t{index_of(thread_of_[event])} << 32 | index_of(symbol);
    const auto [entry, is_new] = known.try_emplace(key, symbol);
    if (is_new) {
      const Symbol old = timeline_.symbol(event);
      const std::string_view name = timeline_.strings[old.name];
      entry->second = symbol_id(name, timeline_.strings[old.category],
                                classify(thread(thread_of_[event]), name, old.kind));
    }
    symbol = entry->second;
  }
}

Run RunBuilder::finish(Progress& progress) && {
  progress.begin("Sorting events");
  if (!is_time(timeline_.clock_base)) {
    throw Error("its base time is out of range");
  }
  settle_times(timeline_, filter_ != nullptr ? filter_->extent() : Extent(), run_.diagnostics);
  {
    const Column<EventId, EventId> moved_to =
        arrange_in_tracks(timeline_, std::move(thread_of_), progress);
    for (Correlation& correlation : correlations_) correlation.event = moved_to[correlation.event];
  }
  progress.begin("Linking launches");
  nest_events(timeline_);
  progress.check();
  link_launches(timeline_, std::move(correlations_), run_.diagnostics);
  link_lists(timeline_, flows_, dependencies_, keeps_all(), run_.diagnostics);
  read_call_stacks(timeline_);
  read_memory_marks(timeline_, run_.diagnostics);
  progress.check();
  check_durations(timeline_, run_.diagnostics);
  number_devices(timeline_);
  run_.timeline = std::move(timeline_);
  return std::move(run_);
}

}  // namespace warpsight
