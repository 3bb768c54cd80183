#include "app/engine/closing_table.h"

#include <map>

#include "analysis/tables/op_table.h"
#include "report/pages/reports.h"

namespace warpsight {
namespace {

constexpr std::size_t kRows = 10;

void add_event(const SpilledTimeline& timeline, EventId event, TrackRole role, SummaryRow& row) {
  row.calls = row.calls.value_or(0) + 1;
  if (timeline.has_flag(event, kInstant | kUntimed)) return;
  const Nanos duration = timeline.duration(event);
  MaybeNanos& total = is_on_gpu(role) ? row.gpu_total : row.cpu_total;
  total = total.value_or(0) + duration;
  if (role == TrackRole::Stream) row.gpu_self = total;
  row.max = std::max(row.max.value_or(0), duration);
}

Run totals_by_name(const SpilledRun& spilled) {
  const SpilledTimeline& timeline = spilled.timeline;
  Run run = spilled.run;
  std::map<std::pair<std::string_view, Kind>, std::size_t> places;
  std::vector<std::size_t> row_of_symbol;
  row_of_symbol.reserve(timeline.symbols.size());
  for (const Symbol& symbol : timeline.symbols) {
    const std::string_view name = row_name(timeline.strings[symbol.name]);
    const auto [entry, is_new] = places.try_emplace({name, symbol.kind}, places.size());
    if (is_new) run.summary.rows.push_back({std::string(name), symbol.kind});
    row_of_symbol.push_back(entry->second);
  }
  for (const Track& track : timeline.tracks) {
    for (const EventId event : track.events) {
      add_event(timeline, event, track.role,
                run.summary.rows[row_of_symbol[index_of(timeline.events.symbol[event])]]);
    }
  }
  std::erase_if(run.summary.rows, [](const SummaryRow& row) { return !row.calls; });
  return run;
}

std::string table_of(Run run) {
  const RunPtr shared = std::make_shared<const Run>(std::move(run));
  return table_report({{0, {shared, op_table(*shared)}}}, {.limit = kRows});
}

}  // namespace

std::string closing_table(const SpilledRun& run, std::size_t most_loaded) {
  if (run.timeline.size() > most_loaded) return table_of(totals_by_name(run));
  try {
    return table_of(load_run(run));
  } catch (const std::bad_alloc&) {
    return table_of(totals_by_name(run));
  }
}

}  // namespace warpsight
