#pragma once

#include "storage/document/file_ids.h"
#include "storage/document/schema.h"
#include "storage/sqlite/page_reader.h"

namespace warpsight::db {

// A row of the table `event`, checked and numbered within its run.
struct EventRow {
  EventId id{};
  SymbolId symbol{};
  Nanos start = 0;
  Nanos duration = 0;
  EventId parent{};
  std::uint8_t flags = 0;
  ArgSetId arg_set{};
  OwnValues own;
};

// Tracks list their events, so the rows' own track ids, which are for the views, are not read.
inline EventRow event_row(const sqlite::IntegerRow& stored, const RunIds& ids) {
  using namespace event_column;
  if (stored.count < kFirstValue) require(false, "event");
  const auto& values = stored.values;
  EventRow row;
  row.id = ids.events.local<EventId>(values[kId], "event");
  row.symbol = ids.symbols.local<SymbolId>(values[kSymbol], "event");
  row.start = values[kStart];
  row.duration = values[kDuration];
  row.parent =
      stored.is_null(kParent) ? kNoEvent : ids.events.local<EventId>(values[kParent], "event");
  row.flags = static_cast<std::uint8_t>(values[kFlags]);
  row.arg_set = ids.arg_sets.local<ArgSetId>(values[kArgSet], "event");
  for (std::size_t i = kFirstValue; !stored.is_null(i); ++i) row.own.push_back(values[i]);
  if (!is_time(row.start) || row.duration < 0 || row.duration > kMaxDuration ||
      (row.parent != kNoEvent && row.parent >= row.id)) {
    require(false, "event");
  }
  return row;
}

// One thread's way to the table `event`. Make them on one thread, since that runs SQL.
class EventTable {
 public:
  EventTable(const sqlite::Database& database, const Progress& progress)
      : rows_(database, "event", kEventColumns), progress_(progress) {}

  // Calls `take` with the row of each of `events`, in order.
  template <class Take>
  void scan(const RunIds& ids, IdRange<EventId> events, const Take& take) {
    rows_.seek(ids.events.first + static_cast<std::int64_t>(events.first));
    sqlite::IntegerRow stored;
    for (const EventId event : events) {
      if (index_of(event) % 0x10000 == 0) progress_.check();
      if (!rows_.next(stored)) require(false, "event");
      const EventRow row = event_row(stored, ids);
      if (row.id != event) require(false, "event");
      take(row);
    }
  }

  EventRow at(const RunIds& ids, std::size_t event) {
    EventRow found;
    scan(ids, {event, event + 1}, [&found](const EventRow& row) { found = row; });
    return found;
  }

  // The first of a track's `events` to start at `time` or later. They are in order, so a few tell.
  std::size_t first_from(const RunIds& ids, IdRange<EventId> events, Nanos time) {
    while (events.size() > 0) {
      const std::size_t middle = events.first + events.size() / 2;
      at(ids, middle).start < time ? events.first = middle + 1 : events.last = middle;
    }
    return events.first;
  }

 private:
  sqlite::PageReader rows_;
  const Progress& progress_;
};

// Throws Error unless each track is in time order, and the durations can be added up.
inline void check_order(const Timeline& timeline) {
  const Nanos* starts = timeline.events.start.begin();
  for (const Track& track : timeline.tracks)
    require(std::is_sorted(starts + track.events.first, starts + track.events.last), "event");
  Nanos total = 0;
  for (const Nanos duration : timeline.events.duration) {
    total += duration;
    if (total > kMaxTime) require(false, "event");
  }
}

}  // namespace warpsight::db
