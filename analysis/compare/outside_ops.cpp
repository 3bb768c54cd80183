#include <cmath>

#include "analysis/compare/evidence.h"
#include "analysis/compare/python_rows.h"
#include "analysis/compare/stages.h"
#include "analysis/compare/step_weights.h"
#include "analysis/gpu/accounts.h"
#include "analysis/index/coverage.h"
#include "analysis/index/walks.h"
#include "analysis/names/activities.h"
#include "base/statistics.h"

namespace warpsight {
namespace {

// When the process that leads the run is in an event that has a row.
Coverage recorded_work(const SteppedRun& run) {
  const Timeline& timeline = run.timeline();
  const BySymbol<bool> has_row(timeline, [](std::string_view name, Kind kind) {
    return !is_step_mark(name) && !is_wait(name, kind);
  });
  std::vector<EventId> outermost;
  const std::optional<ThreadId> thread = main_thread(*run.analysed, run.steps);
  if (!thread) return {timeline, {}};
  for (const Track& track : host_tracks_around(timeline, *thread)) {
    Nanos until = 0;
    for (const EventId event : track.events) {
      if (!has_row[event] || timeline.end(event) <= until) continue;
      outermost.push_back(event);
      until = timeline.end(event);
    }
  }
  return {timeline, std::move(outermost)};
}

Nanos time_outside(const Coverage& work, const std::vector<WeightedWindows>& timed) {
  double time = 0;
  for (const auto& [weight, windows] : timed) {
    for (const Interval window : windows)
      time += weight * static_cast<double>(window.length() - work.within(window));
  }
  return saturated(time);
}

Nanos digested_outside(const SteppedRun& run, const std::vector<WeightedWindows>& timed) {
  const std::vector<TimePart> names = parts_of(HostAccount());
  const auto part = std::ranges::find(names, "outside_ops", &TimePart::key) - names.begin();
  return std::llround(digested_parts(run, timed, names.size())[static_cast<std::size_t>(part)]);
}

}  // namespace

void add_time_outside_ops(const Samples& samples, Comparison& result) {
  const bool has_steps = all_have_weights(samples);
  const bool has_python = all_are_traces(samples) && all_know_python(samples);
  PythonRows python(samples, has_steps);
  BothSides<std::vector<Nanos>> totals;
  BothSides<std::vector<Nanos>> per_step;
  for (const std::size_t side : kSides) {
    for (const Sample& sample : samples[side]) {
      totals[side].push_back(0);
      if (has_steps) per_step[side].push_back(0);
      for (const SteppedRun& run : sample) {
        const std::vector<WeightedWindows> timed =
            has_steps ? timed_windows(run, sample,
                                      result.by_step ? *result.headline : MetricKey::StepTime)
                      : std::vector<WeightedWindows>();
        if (run.run().digest) {
          totals[side].back() += digested_outside(run, {{1, {{0, run.wall()}}}});
          if (has_steps) per_step[side].back() += digested_outside(run, timed);
          continue;
        }
        const Coverage work = recorded_work(run);
        totals[side].back() += run.timeline().wall - work.total();
        if (has_steps) per_step[side].back() += time_outside(work, timed);
        if (has_python) python.add(side, totals[side].size() - 1, run, work, timed);
      }
    }
  }
  RowChanges added = python.take_from(totals, per_step);
  const std::string name(kOutsideAnyOp);
  added.push_back({.name = name,
                   .short_name = name,
                   .reason = added.empty() ? "no op on either side" : "in no one function",
                   .time = change_between(std::move(totals)),
                   .per_step = change_between(std::move(per_step))});
  added.erase_if([](const RowChange& row) { return row.time.before <= 0 && row.time.after <= 0; });
  for (RowChange& row : added) {
    row.before = std::make_shared<const OpRow>(
        OpRow{{.name = row.name, .kind = row.kind, .cpu_total = row.time.before}, row.short_name});
    row.after = std::make_shared<const OpRow>(
        OpRow{{.name = row.name, .kind = row.kind, .cpu_total = row.time.after}, row.short_name});
  }
  for (RowChanges* rows : {&result.ops, &result.host}) {
    if (rows->empty() || (rows == &result.ops && result.measure == RowMeasure::GpuSelf)) continue;
    rows->erase_if([](const RowChange& each) { return is_step_mark(each.name); });
    for (const RowChange& row : added) rows->push_back(row);
  }
}

}  // namespace warpsight
