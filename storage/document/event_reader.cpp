#include "storage/document/event_reader.h"

#include <atomic>
#include <deque>

#include "base/memory.h"
#include "base/parallel.h"
#include "storage/document/part_reader.h"
namespace warpsight::db {
namespace {

// Consecutive events of one run, which one thread reads straight into the run's columns.
struct Stretch {
  Timeline* timeline = nullptr;
  const RunIds* ids = nullptr;
  IdRange<EventId> events;
  ArgsStore args;  // Their sizes differ, so they find their place afterwards.

  void read(EventTable& table) {
    Events& columns = timeline->events;
    table.scan(*ids, events, [&](const EventRow& row) {
      columns.start[row.id] = row.start;
      columns.duration[row.id] = row.duration;
      columns.symbol[row.id] = row.symbol;
      columns.parent[row.id] = row.parent;
      columns.flags[row.id] = row.flags;
      columns.args[row.id] = args.add(row.arg_set, row.own.span());
    });
  }

  void place_args() {
    const std::size_t shift = timeline->args.append(std::exchange(args, {}));
    for (const EventId event : events) {
      ArgsId& id = timeline->events.args[event];
      if (id != kNoArgs) id = id_at<ArgsId>(index_of(id) + shift);
    }
  }
};

void plan_stretches(Timeline& timeline, const RunIds& ids, std::vector<Stretch>& stretches) {
  constexpr std::size_t kLength = 1 << 17;
  const auto size = static_cast<std::size_t>(ids.events.count);
  timeline.events = {Column<EventId, Nanos>(size),    Column<EventId, Nanos>(size),
                     Column<EventId, SymbolId>(size), Column<EventId, EventId>(size),
                     Column<EventId, ArgsId>(size),   Column<EventId, std::uint8_t>(size)};
  for (std::size_t first = 0; first < size; first += kLength)
    stretches.push_back({&timeline, &ids, {first, std::min(first + kLength, size)}});
}

void read_stretches(const sqlite::Database& database, std::vector<Stretch>& stretches,
                    Progress& progress) {
  std::deque<EventTable> tables;
  while (tables.size() < std::min(core_count(), stretches.size()))
    tables.emplace_back(database, progress);
  std::atomic<std::size_t> next = 0;
  parallel_for(tables.size(), [&](std::size_t thread) {
    try {
      for (std::size_t i = next++; i < stretches.size(); i = next++) {
        stretches[i].read(tables[thread]);
        progress.advance(static_cast<double>(i + 1) / static_cast<double>(stretches.size()));
      }
    } catch (...) {
      next = stretches.size();  // Stops the others.
      throw;
    }
  });
  for (Stretch& stretch : stretches) stretch.place_args();
}

}  // namespace

void read_events(const sqlite::Database& database, std::vector<Run>& runs, std::vector<RunIds>& ids,
                 const WindowFinder* finder, Progress& progress) {
  std::uint64_t whole = 0;
  EventTable table(database, progress);
  for (std::size_t i = 0; i < runs.size(); ++i) {
    if (runs[i].timeline && finder != nullptr)
      ids[i].part = read_part(table, runs[i], ids[i], *finder);
    if (!ids[i].part) whole += static_cast<std::uint64_t>(ids[i].events.count);
  }
  require_memory_for(whole);
  std::vector<Stretch> stretches;
  for (std::size_t i = 0; i < runs.size(); ++i) {
    if (runs[i].timeline && !ids[i].part) plan_stretches(*runs[i].timeline, ids[i], stretches);
  }
  read_stretches(database, stretches, progress);
  for (const Run& run : runs) {
    if (run.timeline) check_order(*run.timeline);
  }
}

}  // namespace warpsight::db
