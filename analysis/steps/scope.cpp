#include "analysis/steps/scope.h"

#include <algorithm>

#include <fmt/core.h>

#include "analysis/host/host_activity.h"
#include "analysis/steps/guesses.h"
#include "analysis/steps/marks.h"
#include "base/error.h"
#include "base/text.h"
#include "base/units.h"
#include "storage/build/lost_kernels.h"
#include "storage/build/slice.h"
#include "storage/model/run_facts.h"

namespace warpsight {
namespace {

TimeWindow step_window(const Run& run, std::int64_t number, std::string_view range) {
  const Steps found = find_steps(run, host_activity(*run.timeline), range);
  const std::vector<Step>& steps = found.all;
  if (steps.empty() && !range.empty())
    throw Error(
        fmt::format("{} has no range called or matching '{}' to take as a step", run.label, range));
  if (steps.empty())
    throw Error(run.label +
                " has no ProfilerStep marks, and no other steps were found; use --from and --to");
  const auto step = std::ranges::find(steps, number, &Step::number);
  if (step == steps.end()) {
    throw Error(fmt::format("{} has no step {}; its steps are {} to {}", run.label, number,
                            steps.front().number, steps.back().number));
  }
  return found.events_of(*step);
}

Interval narrowed(Interval window, const Scope& scope) {
  return {std::max(window.begin, scope.from.value_or(window.begin)),
          std::min(window.end, scope.to.value_or(window.end))};
}

// A part of one step does not show how the steps of its run were found.
constexpr std::string_view kGuessKey = "warpsight_part_steps";

JsonMember mark_of_part(const Scope& scope) {
  return {"warpsight_part",
          json_quote(fmt::format("{} {} {} {}", scope.from.value_or(-1), scope.to.value_or(-1),
                                 scope.step.value_or(-1), scope.step_range))};
}

}  // namespace

WindowFinder finder_for(const Scope& scope) {
  const auto is_landmark = [scope, is_mark = mark_test(scope.step_range)](std::string_view name) {
    return scope.step && is_mark(name);
  };
  const auto window_in = [scope](const Run& outline) -> std::optional<Interval> {
    Interval window{0, outline.timeline->wall + 1};
    if (scope.step) {
      const std::vector<Step> steps = marked_steps(*outline.timeline, scope.step_range).all;
      // Steps that are guessed need every event.
      if (scope.step_range.empty() && steps.empty()) return std::nullopt;
      const auto step = std::ranges::find(steps, *scope.step, &Step::number);
      window = step == steps.end() ? Interval() : step->launches;
    }
    return narrowed(window, scope);
  };
  return {is_landmark, window_in};
}

std::optional<TimeWindow> window_of(const Run& run, const Scope& scope) {
  if (scope.is_whole_run()) return std::nullopt;
  if (!run.timeline)
    throw Error(run.label + (run.digest ? " is a digest" : " is a table") +
                " with no timeline, so --from, --to and --step do not apply");
  const Timeline& timeline = *run.timeline;
  TimeWindow window = scope.step ? step_window(run, *scope.step, scope.step_range)
                                 : TimeWindow{{0, timeline.wall + 1}};
  window.span = narrowed(window.span, scope);
  if (window.span.length() <= 0) {
    throw Error(fmt::format("{} lasts {}, and no part of it is in the chosen range", run.label,
                            format_duration(timeline.wall)));
  }
  return window;
}

std::string how_steps_are_guessed(const Run& run, const Scope& scope) {
  if (is_marked_part(run, scope)) return find_member(run.metadata, kGuessKey).value_or("");
  if (!scope.step || !scope.step_range.empty() || !run.timeline ||
      !marked_steps(*run.timeline).all.empty())
    return {};
  const Steps found = guessed_steps(*run.timeline);
  return found.all.empty() ? "" : found.how;
}

Run marked_part(const Run& run, const Scope& scope) {
  Run part = restrict_to(run, scope);
  part.metadata.push_back({std::string(kGuessKey), json_quote(how_steps_are_guessed(run, scope))});
  part.metadata.push_back(mark_of_part(scope));
  return part;
}

bool is_marked_part(const Run& run, const Scope& scope) {
  return std::ranges::count(run.metadata, mark_of_part(scope)) > 0;
}

Run restrict_to(const Run& run, const Scope& scope) {
  if (is_marked_part(run, scope)) {
    Run part = run;
    std::erase(part.metadata, mark_of_part(scope));
    std::erase_if(part.metadata, [](const JsonMember& each) { return each.key == kGuessKey; });
    return part;
  }
  const std::optional<TimeWindow> window = window_of(run, scope);
  if (!window) return run;
  // A step that has no mark may begin with Python, which has no event.
  const Nanos latest_begin =
      scope.step && !scope.from ? std::max<Nanos>(0, window->span.begin) : kMaxTime;
  const auto is_kept = [&](EventId event) { return window->holds(*run.timeline, event); };
  Run part = slice_run(run, window->span, is_kept, latest_begin);
  part.diagnostics = diagnostics_of_part(run, is_kept);
  std::erase_if(part.metadata, [](const JsonMember& member) { return member.key == kTimingKey; });
  // Its length then says nothing of the program's speed, wherever it is compared later.
  const bool is_cut = scope.from > 0 || (scope.to && *scope.to < run.timeline->wall);
  if (is_cut)
    std::erase_if(part.metadata, [](const JsonMember& each) { return each.key == kCapturedKey; });
  if (is_cut && !find_member(part.metadata, kWindowKey))
    part.metadata.push_back({std::string(kWindowKey), std::to_string(window->span.length())});
  return part;
}

}  // namespace warpsight
