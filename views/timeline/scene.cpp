#include "views/timeline/scene.h"

#include <algorithm>

#include "storage/model/merge_runs.h"
#include "storage/model/progress.h"
#include "views/theme.h"

namespace warpsight {

Scene::Scene(AnalysedRunPtr analysed) : analysed_(std::move(analysed)), lanes_(timeline()) {
  const Timeline& events = timeline();
  std::map<std::pair<Kind, std::string_view>, std::string_view> short_names;
  for (const OpRow& row : analysed_->table.rows) short_names[{row.kind, row.name}] = row.short_name;
  for (const Symbol& symbol : events.symbols) {
    const std::string_view name = events.strings[symbol.name];
    const auto found = short_names.find({symbol.kind, name});
    looks_.push_back({found == short_names.end() ? name : found->second,
                      event_colour(symbol.kind, row_name(name))});
  }
  for (const ProcessId gpu : gpus_of(events)) busy_.emplace(gpu, busy_time(events, gpu));
  for (const Track& track : events.tracks) {
    if (track.role != TrackRole::Stream) continue;
    for (const EventId work : track.events) {
      if (events.parent(work) != kNoEvent && !events.has_flag(work, kUntimed))
        work_by_launch_.push_back(work);
    }
  }
  sort_by_merging_runs(work_by_launch_.begin(), work_by_launch_.end(),
                       [&](EventId a, EventId b) { return events.parent(a) < events.parent(b); });
}

std::span<const EventId> Scene::work_of(EventId event) const {
  const Timeline& events = timeline();
  const Track& track = events.track(events.track_of(event));
  // A track is in time order, so what happens during an event directly follows it.
  const auto first = std::ranges::lower_bound(work_by_launch_, event, {},
                                              [&](EventId work) { return events.parent(work); });
  const auto last = std::partition_point(first, work_by_launch_.end(), [&](EventId work) {
    const EventId launch = events.parent(work);
    return launch == event ||
           (track.events.contains(launch) && events.start(launch) < events.end(event));
  });
  return {first, last};
}

std::vector<Flow> Scene::flows_at(EventId event) const {
  std::vector<Flow> flows;
  std::ranges::copy_if(timeline().flows, std::back_inserter(flows), [event](const Flow& flow) {
    return flow.from == event || flow.to == event;
  });
  return flows;
}

OpenRun prepare_run(RunPtr run, const std::stop_token& stop) {
  OpenRun open{analyse(std::move(run), stop)};
  throw_if_stopped(stop);
  if (open.analysed->run->timeline) open.scene = std::make_shared<const Scene>(open.analysed);
  return open;
}

}  // namespace warpsight
