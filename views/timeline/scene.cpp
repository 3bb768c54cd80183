#include "views/timeline/scene.h"

#include <algorithm>
#include <array>

#include "analysis/index/arguments.h"
#include "analysis/index/autograd_link.h"
#include "analysis/names/kernel_classes.h"
#include "analysis/names/short_name.h"
#include "base/parallel.h"
#include "base/progress.h"
#include "views/common/theme.h"
#include "views/timeline/rows.h"

namespace warpsight {

Scene::Scene(RunPtr run, const std::stop_token& stop)
    : run_(std::move(run)), marks_(marks_of(*run_)) {
  // All this stands between the reading of a file and its first picture.
  const std::array<std::function<void()>, 5> jobs = {
      [&] { style_symbols(); }, [&] { lanes_.emplace(timeline(), stop); },
      [&] {
        projection_ = project_ranges(timeline(), launches_.emplace(timeline()));
        projected_lanes_.emplace(projection_.spans, stop);
        projection_.spans.events.parent = {};  // Only the making of lanes reads it.
      },
      [&] { busy_ = coverage_by_gpu(timeline()); }, [&] { curves_ = curves_of(timeline()); }};
  parallel_for(jobs.size(), [&](std::size_t job) { jobs[job](); });
  throw_if_stopped(stop);
  sum_activity();
  rows_ = rows_of_run(*this);
}

void Scene::style_symbols() {
  std::vector<NameOfKind> names;
  names.reserve(timeline().symbols.size());
  for (const Symbol& symbol : timeline().symbols)
    names.push_back({timeline().strings[symbol.name], symbol.kind});
  labels_ = short_names(names);
  // The op around a launch can decide a kernel's class. One launch speaks for all of that kernel.
  std::vector<EventId> ops(names.size(), kNoEvent);
  std::vector<bool> is_seen(names.size());
  for (const Track& track : timeline().tracks) {
    if (track.role != TrackRole::Stream) continue;
    for (const EventId work : track.events) {
      const std::size_t symbol = index_of(timeline().events.symbol[work]);
      if (is_seen[symbol] || timeline().parent(work) == kNoEvent) continue;
      is_seen[symbol] = true;
      ops[symbol] = op_around(timeline(), work);
    }
  }
  for (std::size_t i = 0; i < names.size(); ++i) {
    const auto [name, kind] = names[i];
    const std::string_view op = ops[i] == kNoEvent ? "" : timeline().name(ops[i]);
    colours_.push_back(kind == Kind::Kernel
                           ? kernel_colour(kernel_class(labels_[i], name, kind, op), name)
                           : event_colour(kind, row_name(name)));
  }
}

void Scene::sum_activity() {
  constexpr Nanos kMostCells = 4096;
  const std::vector<Track>& tracks = timeline().tracks;
  const auto largest = id_at<TrackId>(static_cast<std::size_t>(
      std::ranges::max_element(tracks, {}, [](const Track& track) { return track.events.size(); }) -
      tracks.begin()));
  const bool by_track = busy_.empty() && !tracks.empty() && lanes().lane_count(largest) > 0;
  while (timeline().wall >> activity_shift_ >= kMostCells) ++activity_shift_;
  activity_before_ = {0};
  for (Nanos cell = 0; cell <= timeline().wall >> activity_shift_; ++cell) {
    const Interval time{cell << activity_shift_, (cell + 1) << activity_shift_};
    double busy = by_track ? static_cast<double>(lanes().busy(lanes().lane(largest, 0), time)) : 0;
    for (const auto& gpu : busy_)
      busy += static_cast<double>(gpu.second.within(time)) / static_cast<double>(busy_.size());
    activity_before_.push_back(activity_before_.back() + busy);
  }
}

double Scene::activity(Interval time) const {
  if (time.end <= 0 || time.begin >= timeline().wall) return 0;
  const Nanos first = std::max<Nanos>(0, time.begin >> activity_shift_);
  const Nanos last =
      std::clamp<Nanos>(time.end >> activity_shift_, first + 1, std::ssize(activity_before_) - 1);
  return (activity_before_[static_cast<std::size_t>(last)] -
          activity_before_[static_cast<std::size_t>(first)]) /
         static_cast<double>((last - first) << activity_shift_);
}

RowEvents Scene::events_of(const Row& row) const {
  if (row.type == Row::Type::Projection)
    return {projection_.spans, *projected_lanes_, projection_.ranges};
  return {timeline(), lanes()};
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
  constexpr std::size_t kBytesOfSpan = 2 * sizeof(Nanos) + sizeof(EventId) + 1;
  std::size_t bytes = lanes_->memory_bytes() + projected_lanes_->memory_bytes() +
                      launches_->all().size_bytes() + projection_.ranges.size() * kBytesOfSpan;
  for (const auto& gpu : busy_) bytes += gpu.second.memory_bytes();
  for (const Curve& curve : curves_)
    bytes += curve.values.memory_bytes() + curve.reserved.memory_bytes();
  return bytes;
}

OpenRun prepare_run(RunPtr run, const std::stop_token& stop) {
  if (!run->timeline) return {analyse(std::move(run), stop)};
  OpenRun open;
  parallel_for(2, [&](std::size_t job) {
    if (job == 0) open.scene = std::make_shared<const Scene>(run, stop);
    if (job == 1) open.analysed = analyse(run, stop);
  });
  return open;
}

}  // namespace warpsight
