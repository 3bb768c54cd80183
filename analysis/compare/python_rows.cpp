#include "analysis/compare/python_rows.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <ranges>
#include <string>
#include <utility>

#include "analysis/compare/evidence.h"
#include "analysis/gpu/accounts.h"
#include "analysis/index/walks.h"
#include "analysis/python/python_cause.h"
#include "base/statistics.h"

namespace warpsight {
namespace {

// Lines move from version to version, and folders from checkout to checkout.
std::string row_name_of(OwnFrames frames) {
  frames.own.line = frames.framework.line = CodeKey::kAnyLine;
  return chain_text(frames);
}

// Visits the parts of a window that `work` leaves free.
void visit_outside(const Timeline& timeline, const Coverage& work, Interval window,
                   const std::function<void(Interval)>& visitor) {
  auto event = std::ranges::partition_point(
      work.events(), [&](EventId before) { return timeline.end(before) <= window.begin; });
  for (; event != work.events().end() && timeline.start(*event) < window.end; ++event) {
    visitor({window.begin, timeline.start(*event)});
    window.begin = timeline.end(*event);
  }
  visitor(window);
}

// The code that holds most of the time in the ranges of one name, outside the events in them.
Culprit culprit_in_ranges(const SteppedRun& run, std::string_view name) {
  const Timeline& timeline = run.timeline();
  const std::optional<ThreadId> thread = main_thread(*run.analysed, run.steps);
  const BySymbol<bool> is_wanted(timeline,
                                 [name](std::string_view each, Kind) { return each == name; });
  const Interval steady = run.steps.steady_extent().value_or(Interval{0, timeline.wall});
  const Stretches stretches = [&](const StretchVisitor& visit) {
    for (const Track& track : tracks_with(timeline, TrackRole::Host)) {
      for (const EventId event : track.thread == thread ? track.events : IdRange<EventId>()) {
        if (!is_wanted[event] || !steady.contains(timeline.start(event))) continue;
        Nanos from = timeline.start(event);
        for (auto inner = id_at<EventId>(index_of(event) + 1);
             track.events.contains(inner) && timeline.start(inner) < timeline.end(event);
             inner = id_at<EventId>(index_of(inner) + 1)) {
          if (timeline.start(inner) > from) visit(track.thread, {from, timeline.start(inner)});
          from = std::max(from, timeline.end(inner));
        }
        visit(track.thread, {from, timeline.end(event)});
      }
    }
  };
  const PythonIndex index(timeline);
  return cause_of(index, profile_of(index, stretches), stretches).culprit;
}

}  // namespace

bool all_know_python(const Samples& samples) {
  const bool is_sampled = !samples[kBefore][0][0].timeline().samples.empty();
  return all_runs(samples, [is_sampled](const SteppedRun& run) {
    return knows_python(run.timeline()) && run.timeline().samples.empty() != is_sampled;
  });
}

PythonRows::PythonRows(const Samples& samples, bool has_steps) {
  for (const std::size_t side : kSides) {
    blank_.totals[side].resize(samples[side].size());
    blank_.per_step[side].resize(has_steps ? samples[side].size() : 0);
  }
}

void PythonRows::add(std::size_t side, std::size_t sample, const SteppedRun& run,
                     const Coverage& work, const std::vector<WeightedWindows>& timed) {
  const Timeline& timeline = run.timeline();
  const std::optional<ThreadId> thread = main_thread(*run.analysed, run.steps);
  if (!thread) return;
  const PythonIndex index(timeline);
  const auto divide = [&](const std::vector<WeightedWindows>& stretches, Times Function::*sums) {
    PythonProfile profile(index);
    for (const WeightedWindows& some : stretches) {
      for (const Interval window : some.windows) {
        visit_outside(timeline, work, window,
                      [&](Interval span) { profile.add(*thread, span, some.weight); });
      }
    }
    // Samples give shares of the time, whose sum is known exactly.
    const double known = profile.total().time;
    const double scale = known > 0.8 * profile.length() ? profile.length() / known : 1;
    std::map<std::string, PythonTime> by_name;
    for (const auto& [frames, time] : profile.own_times()) {
      const std::string name = row_name_of(frames);
      if (name.empty()) continue;
      by_name[name].add(time);
      Function& function = functions_.try_emplace(name, blank_).first->second;
      (function.*sums)[side][sample] += saturated(std::floor(scale * time.time));
      // The lines of the after side are those that the user has now.
      if (const std::pair rank(side, time.time);
          sums == &Function::totals && rank > function.rank) {
        function.rank = rank;
        function.short_name = chain_text(frames);
      }
    }
    // Steps are what is compared, if there are any.
    const bool is_compared = (sums == &Function::per_step) != blank_.per_step[side].empty();
    const double weight = scale / static_cast<double>(blank_.totals[side].size());
    for (const auto& [name, time] : by_name) {
      Function& function = functions_.at(name);
      function.is_sure |= time.is_sure();
      if (!is_compared) continue;
      function.change.time += (side == kAfter ? weight : -weight) * time.time;
      function.change.variance += weight * weight * time.variance;
    }
  };
  divide({{1, {{0, timeline.wall}}}}, &Function::totals);
  if (!blank_.per_step[side].empty()) divide(timed, &Function::per_step);
}

RowChanges PythonRows::take_from(Times& totals, Times& per_step) const {
  const auto subtract = [](Times& whole, const Times& part) {
    for (const std::size_t side : kSides) {
      for (std::size_t i = 0; i < part[side].size(); ++i) whole[side][i] -= part[side][i];
    }
  };
  RowChanges rows;
  for (const auto& [name, function] : functions_) {
    // The chance of sampling would move time between this row and that of all other code.
    const PythonTime size{std::abs(function.change.time), 0, function.change.variance};
    if (!function.is_sure || (size.variance > 0 && !size.is_sure())) continue;
    subtract(totals, function.totals);
    subtract(per_step, function.per_step);
    rows.push_back({.name = name,
                    .short_name = function.short_name.empty() ? name : function.short_name,
                    .kind = Kind::Python,
                    .reason = std::string(kPythonOutsideOps),
                    .time = change_between(function.totals),
                    .per_step = change_between(function.per_step)});
  }
  return rows;
}

void name_code_in_ranges(const Samples& samples, RowChanges& rows) {
  constexpr std::size_t kMostNamed = 3;
  for (RowChange& row : rows | std::views::take(kMostNamed)) {
    const Nanos delta = row.ranked().delta().value_or(0);
    if (row.kind != Kind::Range || delta == 0) continue;
    const Culprit culprit =
        culprit_in_ranges(samples[delta > 0 ? kAfter : kBefore][0][0], row.name);
    if (culprit.own() != nullptr) row.reason += ", mostly in " + short_text(culprit.own()->place());
  }
}

}  // namespace warpsight
