#include "storage/db/event_rows.h"

namespace warpsight::db {

std::size_t event_count(std::span<const RunPtr> runs) {
  std::size_t events = 0;
  for (const RunPtr& run : runs) events += run->timeline ? run->timeline->size() : 0;
  return events;
}

void each_event_row(std::span<const RunPtr> runs, Progress& progress,
                    const std::function<void(const sqlite::IntegerRow&)>& take) {
  const auto total = static_cast<double>(event_count(runs));
  std::int64_t id = 0;
  std::int64_t track_id = 0;
  std::int64_t first_symbol = 0;
  std::int64_t first_arg_set = 0;
  for (const RunPtr& run : runs) {
    if (!run->timeline) continue;
    const Timeline& timeline = *run->timeline;
    const std::int64_t first_event = id;
    for (const Track& track : timeline.tracks) {
      for (const EventId event : track.events) {
        if (id % 4096 == 0) progress.advance(static_cast<double>(id) / total);
        const EventId parent = timeline.parent(event);
        const ArgsId args = timeline.events.args[event];
        sqlite::IntegerRow row;
        row.push_back(id++);
        row.push_back(track_id);
        row.push_back(first_symbol + static_cast<std::int64_t>(timeline.events.symbol[event]));
        row.push_back(timeline.start(event));
        row.push_back(timeline.duration(event));
        parent == kNoEvent ? row.push_null()
                           : row.push_back(first_event + static_cast<std::int64_t>(parent));
        row.push_back(timeline.events.flags[event]);
        row.push_back(first_arg_set + static_cast<std::int64_t>(timeline.args.set_of(args)));
        const OwnValues own = timeline.args.own_values(args);
        for (const std::int64_t value : own.span()) row.push_back(value);
        take(row);
      }
      ++track_id;
    }
    first_symbol += std::ssize(timeline.symbols);
    first_arg_set += static_cast<std::int64_t>(timeline.args.set_count());
  }
}

}  // namespace warpsight::db
