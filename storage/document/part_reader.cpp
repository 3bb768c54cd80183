#include "storage/document/part_reader.h"

namespace warpsight::db {
namespace {

// Gives the timeline those events of `ranges` that are wanted, and tracks that hold only them.
template <class IsWanted>
Part read_where(EventTable& table, Timeline& timeline, const RunIds& ids,
                const std::vector<IdRange<EventId>>& ranges, const IsWanted& is_wanted) {
  Part part;
  Events events;
  const auto take = [&](const EventRow& row) {
    if (!is_wanted(row)) return;
    events.start.push_back(row.start);
    events.duration.push_back(row.duration);
    events.symbol.push_back(row.symbol);
    events.parent.push_back(part.find(row.parent));
    events.flags.push_back(row.flags);
    events.args.push_back(timeline.args.add(row.arg_set, row.own.span()));
    part.events.push_back(row.id);
  };
  for (const IdRange<EventId>& range : ranges) table.scan(ids, range, take);
  timeline.events = std::move(events);
  for (Track& track : timeline.tracks) track.events = part.within(track.events);
  std::erase_if(timeline.tracks, [](const Track& track) { return track.events.size() == 0; });
  check_order(timeline);
  return part;
}

std::vector<IdRange<EventId>> in_ranges(std::vector<EventId> events) {
  std::ranges::sort(events);
  std::vector<IdRange<EventId>> ranges;
  for (const EventId event : events) {
    if (ranges.empty() || ranges.back().last < index_of(event))
      ranges.push_back({index_of(event), 0});
    ranges.back().last = index_of(event) + 1;
  }
  return ranges;
}

// The events that start in the window, and both ends of each launch that has one there.
std::vector<EventId> events_of_window(EventTable& table, const std::vector<Track>& tracks,
                                      const RunIds& ids, Interval window) {
  std::vector<EventId> inside;
  for (const Track& track : tracks) {
    const std::size_t first = table.first_from(ids, track.events, window.begin);
    const std::size_t last = table.first_from(ids, {first, track.events.last}, window.end);
    for (std::size_t event = first; event < last; ++event) inside.push_back(id_at<EventId>(event));
  }
  std::vector<EventId> wanted = inside;
  for (const Track& track : tracks) {
    if (!is_on_gpu(track.role)) continue;
    table.scan(ids, track.events, [&](const EventRow& row) {
      if (row.parent == kNoEvent) return;
      if (window.contains(row.start)) wanted.push_back(row.parent);
      if (std::ranges::binary_search(inside, row.parent)) wanted.push_back(row.id);
    });
  }
  return wanted;
}

}  // namespace

std::optional<Part> read_part(EventTable& table, Run& run, const RunIds& ids,
                              const WindowFinder& finder) {
  Timeline& timeline = *run.timeline;
  std::vector<bool> landmarks;
  landmarks.reserve(timeline.symbols.size());
  for (const Symbol& symbol : timeline.symbols)
    landmarks.push_back(finder.is_landmark(timeline.strings[symbol.name]));
  const auto is_landmark = [&](const EventRow& row) { return landmarks[index_of(row.symbol)]; };
  const std::vector<Track> tracks = timeline.tracks;
  const Part outline = read_where(table, timeline, ids,
                                  {{0, static_cast<std::size_t>(ids.events.count)}}, is_landmark);
  const std::optional<Interval> window = finder.window_in(run);
  timeline.tracks = tracks;
  if (!window) return std::nullopt;

  std::vector<EventId> wanted = events_of_window(table, tracks, ids, *window);
  wanted.insert(wanted.end(), outline.events.begin(), outline.events.end());
  Part part = read_where(table, timeline, ids, in_ranges(std::move(wanted)),
                         [](const EventRow& /*row*/) { return true; });
  part.window = *window;
  return part;
}

}  // namespace warpsight::db
