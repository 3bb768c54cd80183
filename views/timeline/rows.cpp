#include "views/timeline/rows.h"

#include <algorithm>
#include <numeric>
#include <set>
#include <tuple>

#include "analysis/index/gpu_activity.h"
#include "analysis/index/track_names.h"
#include "base/units.h"
#include "views/common/qt_text.h"
#include "views/timeline/timeline_state.h"

namespace warpsight {
namespace {

struct GroupKey {
  int tier = 0;
  std::int64_t host_sort_index = 0;
  ProcessId host{};
  bool is_gpu = false;
  std::int64_t device = 0;
  ProcessId process{};

  auto operator<=>(const GroupKey&) const = default;
};

Row lanes_row(Row::Type type, std::size_t index, const Caption& caption, std::size_t lanes,
              std::size_t most_lanes) {
  // Hiding one lane saves too little to be worth a click.
  const bool is_open = lanes <= most_lanes + 1;
  return {.type = type,
          .subject = index,
          .name = one_line(caption.name),
          .note = one_line(caption.note),
          .lanes = lanes,
          .lanes_when_closed = is_open ? 1 : most_lanes,
          .can_toggle = lanes > 1,
          .is_open = is_open};
}

Row track_row(const Scene& scene, std::size_t pane, std::size_t index, std::size_t most_lanes) {
  Row row = lanes_row(Row::Type::Track, index,
                      track_caption(scene.timeline(), scene.timeline().tracks[index]),
                      scene.lanes().lane_count(id_at<TrackId>(index)), most_lanes);
  row.pane = pane;
  return row;
}

std::size_t lanes_at_first(TrackRole role) {
  switch (role) {
    case TrackRole::Stream:
      return 32;  // Kernels that overlap all show.
    case TrackRole::Host:
      return 6;
    case TrackRole::Async:
      return 3;
    default:
      return 1;
  }
}

// What comes before a GPU's streams.
void add_gpu_rows(const Scene& scene, ProcessId gpu, std::vector<Row>& rows) {
  if (scene.busy().contains(gpu)) rows.push_back({Row::Type::Busy, 0, index_of(gpu), "Busy"});
  const std::vector<ProcessId>& projected = scene.projection().gpus;
  const auto found = std::ranges::lower_bound(projected, gpu);
  if (found == projected.end() || *found != gpu) return;
  const auto index = static_cast<std::size_t>(found - projected.begin());
  rows.push_back(lanes_row(Row::Type::Projection, index, {"Ranges", "projected"},
                           scene.projected_lanes().lane_count(id_at<TrackId>(index)), 2));
}

Row group_row(const Scene& scene, ProcessId id, bool is_gpu) {
  const Process& process = scene.timeline().processes[index_of(id)];
  std::vector<std::string> notes;
  std::string name = is_gpu ? gpu_name(process) : process.name.empty() ? process.key : process.name;
  if (is_gpu) {
    notes.push_back(device_model(scene.run(), process));
    const auto busy = scene.busy().find(id);
    if (busy != scene.busy().end() && scene.timeline().wall > 0) {
      notes.push_back("busy " + format_share(static_cast<double>(busy->second.total()) /
                                             static_cast<double>(scene.timeline().wall)));
    }
  } else {
    if (name == process.key &&
        (name.empty() || name.find_first_not_of("-0123456789") == std::string::npos))
      name = "Host";
    if (name != process.key && !process.key.empty() && process.key != "-1")
      notes.push_back("pid " + process.key);
    if (scene.run().rank) notes.push_back("rank " + std::to_string(*scene.run().rank));
  }
  std::string note;
  for (const std::string& part : notes)
    note.append(note.empty() || part.empty() ? "" : " · ").append(part);
  return {.type = Row::Type::Group,
          .name = one_line(name),
          .note = one_line(note),
          .can_toggle = true,
          .is_open = true};
}

// The tracks of one role with the most events, the main thread first.
std::vector<std::size_t> largest_tracks(const Timeline& timeline, TrackRole role,
                                        std::size_t most) {
  std::vector<std::size_t> found;
  for (std::size_t i = 0; i < timeline.tracks.size(); ++i) {
    if (timeline.tracks[i].role == role) found.push_back(i);
  }
  std::ranges::stable_sort(found, std::greater(),
                           [&](std::size_t i) { return timeline.tracks[i].events.size(); });
  found.resize(std::min(found.size(), most));
  std::ranges::stable_sort(found, {}, [&](std::size_t i) {
    return track_caption(timeline, timeline.tracks[i]).name != "main thread";
  });
  return found;
}

std::vector<Row> rows_of_side(const Scene& scene, std::size_t pane) {
  const Timeline& timeline = scene.timeline();
  std::vector<Row> rows = {{.type = Row::Type::Group,
                            .pane = pane,
                            .name = pane == 0 ? "Before" : "After",
                            .note = one_line(scene.run().label),
                            .is_open = true}};
  const std::vector<std::size_t> threads = largest_tracks(timeline, TrackRole::Host, 2);
  for (const std::size_t track : threads)
    rows.push_back(track_row(scene, pane, track, threads.size() == 1 ? 4 : 2));
  std::vector<std::size_t> streams = largest_tracks(timeline, TrackRole::Stream, 2);
  std::ranges::reverse(streams);  // The busiest lies beside the ribbons.
  for (const std::size_t track : streams) {
    rows.push_back(track_row(scene, pane, track, 2));
    if (scene.busy().size() > 1)
      rows.back().note = one_line(gpu_name(timeline.process(timeline.tracks[track])));
  }
  const auto all = std::ranges::count_if(timeline.tracks, [](const Track& track) {
    return track.role == TrackRole::Host || track.role == TrackRole::Stream;
  });
  if (const auto hidden = all - (std::ssize(rows) - 1); hidden > 0)
    rows[0].note += qt(" · " + format_count(hidden, "smaller track") + " not shown");
  return rows;
}

}  // namespace

std::vector<Row> rows_of_run(const Scene& scene) {
  const Timeline& timeline = scene.timeline();
  // A GPU follows the process that launches its work, and processes that launch none come last.
  std::map<ProcessId, ProcessId> launcher_of;
  std::set<ProcessId> launchers;
  for (const Track& track : timeline.tracks) {
    if (track.role != TrackRole::Stream || track.events.size() == 0) continue;
    const auto middle = id_at<EventId>(std::midpoint(track.events.first, track.events.last - 1));
    const std::optional<ProcessId> launcher = launching_process(timeline, middle);
    if (launcher && launcher_of.try_emplace(timeline.thread(track).process, *launcher).second)
      launchers.insert(*launcher);
  }
  const auto group_of = [&](ProcessId id, bool on_gpu) {
    const Process& process = timeline.processes[index_of(id)];
    const bool is_led = on_gpu && launcher_of.contains(id);
    const ProcessId host = is_led ? launcher_of.at(id) : id;
    const bool is_first = is_led || (!on_gpu && (launchers.empty() || launchers.contains(id)));
    return GroupKey{is_first ? 0
                    : on_gpu ? 1
                             : 2,
                    on_gpu && !is_led ? 0 : timeline.processes[index_of(host)].sort_index,
                    on_gpu && !is_led ? ProcessId{} : host,
                    on_gpu,
                    on_gpu ? process.device.value_or(0) : 0,
                    id};
  };
  const auto first_host = std::ranges::find(timeline.tracks, TrackRole::Host, &Track::role);
  std::map<GroupKey, std::vector<std::size_t>> tracks;
  for (std::size_t i = 0; i < timeline.tracks.size(); ++i) {
    const Track& track = timeline.tracks[i];
    if (track.role == TrackRole::Profiler || scene.lanes().lane_count(id_at<TrackId>(i)) == 0)
      continue;
    // Records with no process, and Python threads that PyTorch files under a GPU, go with the host.
    const bool is_stray = track.role == TrackRole::Overhead ||
                          (track.role == TrackRole::Python && timeline.process(track).device);
    const Track& home = is_stray && first_host != timeline.tracks.end() ? *first_host : track;
    tracks[group_of(timeline.thread(home).process, is_on_gpu(track.role))].push_back(i);
  }
  std::map<GroupKey, std::vector<Row>> counters;
  for (std::size_t i = 0; i < scene.curves().size(); ++i) {
    const Curve& curve = scene.curves()[i];
    const GroupKey key =
        group_of(curve.process, timeline.processes[index_of(curve.process)].device.has_value());
    counters[key].push_back(
        {Row::Type::Counter, 0, i, one_line(curve.name), one_line(curve.meaning)});
    tracks.try_emplace(key);
  }

  std::vector<Row> rows;
  for (auto& [key, members] : tracks) {
    const ProcessId process = key.process;
    rows.push_back(group_row(scene, process, key.is_gpu));
    if (key.is_gpu) add_gpu_rows(scene, process, rows);
    std::ranges::sort(members, {}, [&, process](std::size_t i) {
      const Thread& thread = timeline.thread(timeline.tracks[i]);
      const bool is_main = thread.key == timeline.process(timeline.tracks[i]).key &&
                           !is_on_gpu(timeline.tracks[i].role);
      return std::tuple(thread.process != process, !is_main, thread.key.starts_with('-'),
                        thread.sort_index, thread.key.size(), std::string_view(thread.key),
                        timeline.tracks[i].role);
    });
    for (const std::size_t i : members)
      rows.push_back(track_row(scene, 0, i, lanes_at_first(timeline.tracks[i].role)));
    std::ranges::move(counters[key], std::back_inserter(rows));
  }
  return rows;
}

std::vector<Row> rows_of_pair(const Scene& before, const Scene& after) {
  std::vector<Row> rows = rows_of_side(before, 0);
  rows.push_back({.type = Row::Type::Ribbons});
  const std::vector<Row> lower = rows_of_side(after, 1);
  rows.insert(rows.end(), lower.rbegin(), lower.rend());
  return rows;
}

std::vector<Row> rows_of_job(const std::vector<Pane>& ranks, Nanos clock_error) {
  std::vector<std::size_t> order(ranks.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::size_t pane) { return ranks[pane].scene->run().rank; });
  std::vector<Row> rows = {{.type = Row::Type::Group,
                            .name = "Collectives",
                            .note = qt("orange is waiting for the last rank · ends align within " +
                                       format_duration(clock_error)),
                            .can_toggle = true,
                            .is_open = true}};
  std::vector<Row> below;
  for (const std::size_t pane : order) {
    const Scene& scene = *ranks[pane].scene;
    const QString rank = QString("Rank %1").arg(*scene.run().rank);
    std::set<TrackId> communicating;
    for (const Wait& wait : ranks[pane].waits)
      communicating.insert(scene.timeline().track_of(wait.kernel));
    for (Row row : scene.rows()) {
      // A group that begins with a Busy row is a GPU.
      if (row.type == Row::Type::Busy) below.back().is_open = true;
      row.pane = pane;
      if (row.type == Row::Type::Group) {
        row.name = rank + " · " + row.name;
        row.is_open = false;
      }
      const bool goes_on_top = row.type == Row::Type::Track && communicating.contains(row.track());
      if (goes_on_top) row.note = std::exchange(row.name, rank);
      (goes_on_top ? rows : below).push_back(std::move(row));
    }
  }
  std::ranges::move(below, std::back_inserter(rows));
  return rows;
}

}  // namespace warpsight
