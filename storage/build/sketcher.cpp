#include "storage/build/sketcher.h"

#include <algorithm>
#include <map>
#include <utility>

#include "storage/model/secrets.h"

namespace warpsight {
namespace {

// A few events with wild times must not make all the others one grain.
Nanos usual_extent(const Timeline& timeline) {
  std::vector<Nanos> starts;
  for (std::size_t i = 0; i < timeline.size(); i += timeline.size() / 1000 + 1)
    starts.push_back(timeline.start(id_at<EventId>(i)));
  if (starts.empty()) return 0;
  std::ranges::sort(starts);
  return starts[starts.size() - 1 - starts.size() / 100] - starts[starts.size() / 100];
}

Run run_of(const RunBuilder& builder, const std::vector<EventId>& events) {
  const Timeline& timeline = builder.unfinished();
  RunBuilder copy;
  for (const Process& process : timeline.processes)
    copy.process(copy.process_id(process.key)) = process;
  for (const EventId event : events) {
    const Thread& thread = timeline.threads[index_of(builder.thread_of(event))];
    const ThreadId own = copy.thread_id(
        copy.process_id(timeline.processes[index_of(thread.process)].key), thread.key);
    copy.thread(own).name = thread.name;
    const Symbol& symbol = timeline.symbol(event);
    copy.add(
        {own, copy.symbol_id(timeline.name(event), timeline.strings[symbol.category], symbol.kind),
         timeline.start(event), timeline.duration(event), kNoArgs, timeline.events.flags[event]});
  }
  Progress unwatched;
  Run run = std::move(copy).finish(unwatched);
  mask_secrets(run);
  return run;
}

}  // namespace

void Sketcher::show_if_due(const RunBuilder& builder, double fraction_read,
                           const SketchViewer& viewer) {
  using namespace std::chrono_literals;
  const Clock::time_point now = Clock::now();
  if (now < due_ || builder.unfinished().size() == 0) return;
  // A picture that is replaced at once would only flash.
  const double share = fraction_read > 0 ? fraction_read : 0.5;
  if (seen_ == 0 && (now - began_) * (1 - share) / share < 1s) return;
  viewer(sketch(builder));
  due_ = Clock::now() + std::max<Clock::duration>(700ms, 20 * (Clock::now() - now));
}

Sketch Sketcher::sketch(const RunBuilder& builder) {
  constexpr Nanos kMostGrains = 3000;
  constexpr std::size_t kMostEvents = 100'000;
  const Timeline& timeline = builder.unfinished();
  const Nanos extent = usual_extent(timeline);
  while (extent >> shift_ > kMostGrains) ++shift_;
  thin(builder, {std::exchange(seen_, timeline.size()), timeline.size()});
  while (kept_.size() > kMostEvents && Nanos{1} << shift_ <= std::min(extent, kMaxDuration)) {
    ++shift_;
    thin(builder, {});
  }
  return {std::make_shared<const Run>(run_of(builder, kept_)), Nanos{1} << shift_,
          static_cast<std::int64_t>(seen_)};
}

// Keeps each event that outlasts a grain, and of the others of a thread and a kind that start in
// one grain, the longest.
void Sketcher::thin(const RunBuilder& builder, IdRange<EventId> added) {
  const Timeline& timeline = builder.unfinished();
  using Longest = std::map<std::pair<std::size_t, Nanos>, EventId>;
  Longest longest;
  // Neighbours in a file are mostly neighbours in time, which spares the search.
  std::vector<Longest::iterator> latest(timeline.threads.size() * kKinds.size(), longest.end());
  const std::vector<EventId> earlier = std::exchange(kept_, {});
  const auto consider = [&](EventId event) {
    if (timeline.has_flag(event, kUntimed)) return;
    if (timeline.duration(event) >> shift_ > 0) return kept_.push_back(event);
    const std::size_t row =
        index_of(builder.thread_of(event)) * kKinds.size() + index_of(timeline.kind(event));
    const Nanos grain = timeline.start(event) >> shift_;
    Longest::iterator& place = latest[row];
    if (place == longest.end() || place->first.second != grain)
      place = longest.try_emplace({row, grain}, event).first;
    if (timeline.duration(event) > timeline.duration(place->second)) place->second = event;
  };
  std::ranges::for_each(earlier, consider);
  for (const EventId event : added) consider(event);
  for (const auto& [place, event] : longest) kept_.push_back(event);
  std::ranges::sort(kept_);
}

}  // namespace warpsight
