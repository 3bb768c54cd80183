#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/index/time_window.h"
#include "analysis/names/step_marks.h"
#include "storage/model/run.h"

// The steps of a run and their times, for every command and page. docs/reference/steps.md has the
// rules.
namespace warpsight {

struct HostActivity;

enum class StepState : std::uint8_t {
  Steady,
  WarmUp,   // Only steps that lead the run.
  Partial,  // The recording cuts it.
};
std::string_view state_name(StepState state);

struct Step {
  std::int64_t number = 0;
  // When the host was in it.
  Interval span;
  // The GPU work that was launched in this time is the step's. It may reach to the next span.
  Interval launches;
  // From the later of its start and the finish of the step before, to its own finish: when the host
  // has left it and the GPU has done its work. Windows never overlap.
  Interval window;
  // From its finish to the window of the next step.
  Nanos pause = 0;
  Nanos waiting = 0;  // The part of the pause in which an engine waited for requests.
  StepState state = StepState::Steady;
  StepLoad load;
  std::optional<std::int64_t> context;  // In tokens, if its mark says.
  MaybeNanos gpu_time;
  // How much longer it took than is usual for its load, if it is steady and stands out. Else 0.
  Nanos excess = 0;

  Nanos time() const { return window.length(); }
  bool is_steady() const { return state == StepState::Steady; }
  bool is_slow() const { return excess > 0; }
};

enum class StepSource : std::uint8_t { None, Markers, Range, Optimizer, Repetition };
std::string_view source_code(StepSource source);

struct Steps {
  StepSource source = StepSource::None;
  std::string how;  // For the reader: "marked by the profiler".
  std::vector<Step> all;
  // The thread that goes through the steps. Its process's launches belong to them.
  std::optional<ThreadId> thread;
  bool is_chosen = false;   // By the user, who may have meant a part of each step.
  bool is_serving = false;  // An engine marks them, and may wait for requests in between.

  // GPU work that has no launch and starts before this was launched before the recording began.
  Nanos earlier_work_end = 0;
  // When the GPU did work that the file lacks, at the head of the trace. Runs with no steps have it
  // too.
  Interval unrecorded_work;
  // Of the launches in steady steps, the share whose work the trace lacks.
  double lost_share = 0;

  // Of the steady steps.
  std::size_t steady_count = 0;
  MaybeNanos mean;
  MaybeNanos median;

  bool is_guessed() const { return source == StepSource::Repetition; }
  std::int64_t count(StepState state) const;
  // Sets `steady_count`, `mean` and `median` from the states.
  void sum_up();
  // The step that launched some GPU work at a time, or null.
  const Step* launching_at(Nanos time) const;
  // Picks the events of a step, with the GPU work that it launched.
  TimeWindow events_of(const Step& step) const { return {step.launches, true, earlier_work_end}; }
  // From the first steady step to the last, by their windows or their launches. Empty if none is
  // steady.
  std::optional<Interval> steady_extent(Interval Step::*part = &Step::window) const;
};

// The calls of the range that `range` names or matches, if it is not empty. Else the marks of an
// engine or the profiler, the program's own ranges, the optimizer, or a repetition, whichever is
// first to give steps. The run must have a timeline. Takes O(n log n) at worst.
Steps find_steps(const Run& run, const HostActivity& host, std::string_view range = {});

}  // namespace warpsight
