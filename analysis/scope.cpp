#include "analysis/scope.h"

#include <algorithm>

#include <fmt/core.h>

#include "analysis/overview/find_steps.h"
#include "analysis/units.h"
#include "storage/model/error.h"
#include "storage/model/slice.h"

namespace warpsight {
namespace {

Interval step_span(const Run& run, std::int64_t number, std::string_view range) {
  const std::vector<Step> steps = find_steps(*run.timeline, range).steps;
  if (steps.empty() && !range.empty())
    throw Error(fmt::format("{} has no range called '{}' to take as a step", run.label, range));
  if (steps.empty())
    throw Error(run.label +
                " has no ProfilerStep marks, and no other steps were found; use --from and --to");
  const auto step = std::ranges::find(steps, number, &Step::number);
  if (step == steps.end()) {
    throw Error(fmt::format("{} has no step {}; its steps are {} to {}", run.label, number,
                            steps.front().number, steps.back().number));
  }
  return step->span;
}

Interval narrowed(Interval window, const Scope& scope) {
  return {std::max(window.begin, scope.from.value_or(window.begin)),
          std::min(window.end, scope.to.value_or(window.end))};
}

}  // namespace

PartFinder finder_for(const Scope& scope) {
  const auto is_landmark = [scope](std::string_view name) {
    return scope.step &&
           (scope.step_range.empty() ? step_number(name).has_value() : name == scope.step_range);
  };
  const auto window_in = [scope](const Run& outline) -> std::optional<Interval> {
    Interval window{0, outline.timeline->wall + 1};
    if (scope.step) {
      // Steps that are guessed need every event.
      if (scope.step_range.empty() && marked_steps(*outline.timeline).empty()) return std::nullopt;
      const std::vector<Step> steps = find_steps(*outline.timeline, scope.step_range).steps;
      const auto step = std::ranges::find(steps, *scope.step, &Step::number);
      window = step == steps.end() ? Interval() : step->span;
    }
    return narrowed(window, scope);
  };
  return {is_landmark, window_in};
}

std::optional<TimeWindow> window_of(const Run& run, const Scope& scope) {
  if (scope.is_whole_run()) return std::nullopt;
  if (!run.timeline)
    throw Error(run.label +
                " is a table with no timeline, so --from, --to and --step do not apply");
  const Timeline& timeline = *run.timeline;
  const Interval window = narrowed(
      scope.step ? step_span(run, *scope.step, scope.step_range) : Interval{0, timeline.wall + 1},
      scope);
  if (window.begin >= window.end) {
    throw Error(fmt::format("{} lasts {}, and no part of it is in the chosen range", run.label,
                            format_duration(timeline.wall)));
  }
  return TimeWindow{window, scope.step.has_value()};
}

Run restrict_to(const Run& run, const Scope& scope) {
  const std::optional<TimeWindow> window = window_of(run, scope);
  if (!window) return run;
  return slice_run(run, window->span,
                   [&](EventId event) { return window->holds(*run.timeline, event); });
}

}  // namespace warpsight
