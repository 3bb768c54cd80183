#include "analysis/run/totals.h"

#include "analysis/index/gpu_activity.h"

namespace warpsight {

Totals totals_of(const Run& run, const OpTable& table) {
  Totals totals{.gpu_time = table.gpu_time, .cpu_self = table.cpu_self};
  if (!run.timeline) {
    for (const OpRow& row : table.rows) {
      Totals::OfKind& sum = totals.kinds[index_of(row.kind)];
      const bool on_gpu =
          is_gpu_work(row.kind) || row.kind == Kind::GpuRange || row.kind == Kind::Sync;
      add_known(sum.count, row.calls);
      add_known(sum.time, on_gpu ? row.gpu_total : row.cpu_total);
    }
    return totals;
  }
  const Timeline& timeline = *run.timeline;
  totals.events = static_cast<std::int64_t>(timeline.size());
  if (timeline.size() > 0) totals.wall = timeline.wall;
  for (const EventId event : timeline.all_events()) {
    Totals::OfKind& sum = totals.kinds[index_of(timeline.kind(event))];
    ++*sum.count;
    *sum.time += timeline.duration(event);
  }
  for (const auto& [gpu, streams] : streams_by_gpu(timeline))
    totals.gpu_busy = totals.gpu_busy.value_or(0) + busy_total(timeline, streams);
  return totals;
}

}  // namespace warpsight
