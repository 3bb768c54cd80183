#include "views/timeline/scene.h"

#include <algorithm>
#include <utility>

#include "analysis/index/arguments.h"
#include "analysis/index/autograd_link.h"
#include "analysis/names/kernel_classes.h"
#include "analysis/names/short_name.h"
#include "base/parallel.h"
#include "base/progress.h"
#include "views/common/theme.h"
#include "views/timeline/rows.h"

namespace warpsight {

Scene::Scene(RunPtr run, const std::stop_token& stop) : Scene(std::move(run), std::nullopt, stop) {}

Scene::Scene(const Sketch& sketch, const std::stop_token& stop)
    : Scene(sketch.run, sketch.grain, stop) {}

Scene::Scene(RunPtr run, MaybeNanos grain, const std::stop_token& stop)
    : run_(std::move(run)), grain_(grain), marks_(marks_of(*run_)) {
  constexpr std::launch kOnDemand = std::launch::deferred;
  events_ = std::async(kOnDemand, [this, stop] {
    return RowEvents{timeline(), Lanes(timeline(), stop)};
  });
  busy_ = std::async(kOnDemand, [this] {
    return is_sketch() ? std::map<ProcessId, Coverage>() : coverage_by_gpu(timeline());
  });
  launches_ = std::async(kOnDemand, [this] { return Launches(timeline()); });
  // All this stands between the reading of a file and its first picture. Lanes take longest.
  parallel_for(kinds_.size() + 2, [&](std::size_t job) {
    if (job == 0) events_.wait();
    if (job == 1) style_symbols();
    if (job >= 2 && (!is_sketch() || kTrackKinds[job - 2] == event_tracks))
      kinds_[job - 2] = kTrackKinds[job - 2](*this, stop);
  });
  throw_if_stopped(stop);
  if (!is_sketch()) sum_activity();
  for (const auto& kind : kinds_) {
    if (kind) std::ranges::move(std::exchange(kind->rows, {}), std::back_inserter(rows_));
  }
  rows_ = in_groups(*this, std::move(rows_));
  finding_launches_ = std::async(std::launch::async, [this] { launches_.wait(); });
}

std::string_view Scene::class_of(EventId event) const {
  const Kind kind = timeline().kind(event);
  if (kind != Kind::Kernel) return kind_name(kind);
  const EventId op = op_around(timeline(), event);
  return kernel_class(label(event), timeline().name(event), kind,
                      op == kNoEvent ? "" : timeline().name(op));
}

void Scene::style_symbols() {
  std::vector<NameOfKind> names;
  names.reserve(timeline().symbols.size());
  for (const Symbol& symbol : timeline().symbols)
    names.push_back({timeline().strings[symbol.name], symbol.kind});
  labels_ = short_names(names);
  for (const auto& [name, kind] : names) colours_.push_back(event_colour(kind, row_name(name)));
  // The op around a launch can decide a kernel's class. One launch speaks for all of that kernel.
  std::vector<bool> is_seen(names.size());
  for (const Track& track : timeline().tracks) {
    if (track.role != TrackRole::Stream) continue;
    for (const EventId work : track.events) {
      const std::size_t symbol = index_of(timeline().events.symbol[work]);
      if (is_seen[symbol] || timeline().parent(work) == kNoEvent) continue;
      is_seen[symbol] = true;
      if (names[symbol].kind == Kind::Kernel)
        colours_[symbol] = kernel_colour(class_of(work), names[symbol].name);
    }
  }
}

void Scene::sum_activity() {
  constexpr Nanos kMostCells = 4096;
  const std::vector<Track>& tracks = timeline().tracks;
  const std::map<ProcessId, Coverage>& gpus = busy();
  const auto largest = id_at<TrackId>(static_cast<std::size_t>(
      std::ranges::max_element(tracks, {}, [](const Track& track) { return track.events.size(); }) -
      tracks.begin()));
  const bool by_track = gpus.empty() && !tracks.empty() && lanes().lane_count(largest) > 0;
  while (timeline().wall >> activity_shift_ >= kMostCells) ++activity_shift_;
  activity_before_ = {0};
  for (Nanos cell = 0; cell <= timeline().wall >> activity_shift_; ++cell) {
    const Interval time{cell << activity_shift_, (cell + 1) << activity_shift_};
    double worked =
        by_track ? static_cast<double>(lanes().busy(lanes().lane(largest, 0), time)) : 0;
    for (const auto& gpu : gpus)
      worked += static_cast<double>(gpu.second.within(time)) / static_cast<double>(gpus.size());
    activity_before_.push_back(activity_before_.back() + worked);
  }
}

double Scene::activity(Interval time) const {
  if (is_sketch() || time.end <= 0 || time.begin >= timeline().wall) return 0;
  const Nanos first = std::max<Nanos>(0, time.begin >> activity_shift_);
  const Nanos last =
      std::clamp<Nanos>(time.end >> activity_shift_, first + 1, std::ssize(activity_before_) - 1);
  return (activity_before_[static_cast<std::size_t>(last)] -
          activity_before_[static_cast<std::size_t>(first)]) /
         static_cast<double>((last - first) << activity_shift_);
}

std::vector<Flow> Scene::flows_at(EventId event) const {
  std::vector<Flow> flows;
  std::ranges::copy_if(timeline().flows, std::back_inserter(flows), [event](const Flow& flow) {
    return flow.from == event || flow.to == event;
  });
  if (!flows.empty()) return flows;
  if (const std::optional<Flow> link = autograd_link(timeline(), event)) flows.push_back(*link);
  return flows;
}

std::size_t Scene::index_bytes() const {
  std::size_t bytes = lanes().memory_bytes() + launches().all().size_bytes();
  for (const auto& gpu : busy()) bytes += gpu.second.memory_bytes();
  for (const auto& kind : kinds_) bytes += kind ? kind->memory_bytes() : 0;
  return bytes;
}

}  // namespace warpsight
