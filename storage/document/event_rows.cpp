#include "storage/document/event_rows.h"

#include "storage/document/any_run.h"

namespace warpsight::db {
namespace {

using TakeRow = std::function<void(const sqlite::IntegerRow&)>;

template <class AnyRun>
std::size_t count_in(std::span<const AnyRun> runs) {
  std::size_t events = 0;
  for (const AnyRun& run : runs) events += timeline_of(run) ? timeline_of(run)->size() : 0;
  return events;
}

template <class AnyRun>
void each_row_of(std::span<const AnyRun> runs, Progress& progress, const TakeRow& take) {
  const auto total = static_cast<double>(count_in(runs));
  std::int64_t id = 0;
  std::int64_t track_id = 0;
  std::int64_t first_symbol = 0;
  std::int64_t first_arg_set = 0;
  for (const AnyRun& run : runs) {
    if (!timeline_of(run)) continue;
    const auto& timeline = *timeline_of(run);
    const std::int64_t first_event = id;
    for (const Track& track : timeline.tracks) {
      for (const EventId event : track.events) {
        if (id % 4096 == 0) progress.advance(static_cast<double>(id) / total);
        const EventId parent = timeline.parent(event);
        const auto [set, own] = set_and_values(timeline, event);
        sqlite::IntegerRow row;
        row.push_back(id++);
        row.push_back(track_id);
        row.push_back(first_symbol + static_cast<std::int64_t>(timeline.events.symbol[event]));
        row.push_back(timeline.start(event));
        row.push_back(timeline.duration(event));
        parent == kNoEvent ? row.push_null()
                           : row.push_back(first_event + static_cast<std::int64_t>(parent));
        row.push_back(timeline.events.flags[event]);
        row.push_back(first_arg_set + static_cast<std::int64_t>(set));
        for (const std::int64_t value : own.span()) row.push_back(value);
        take(row);
      }
      ++track_id;
    }
    first_symbol += std::ssize(timeline.symbols);
    first_arg_set += static_cast<std::int64_t>(timeline.args.set_count());
  }
}

}  // namespace

std::size_t event_count(std::span<const RunPtr> runs) {
  return count_in(runs);
}

std::size_t event_count(std::span<const SpilledRun> runs) {
  return count_in(runs);
}

void each_event_row(std::span<const RunPtr> runs, Progress& progress, const TakeRow& take) {
  each_row_of(runs, progress, take);
}

void each_event_row(std::span<const SpilledRun> runs, Progress& progress, const TakeRow& take) {
  each_row_of(runs, progress, take);
}

}  // namespace warpsight::db
