#include "analysis/overview/find_steps.h"

#include <algorithm>
#include <array>
#include <functional>
#include <map>

#include "analysis/overview/host_activity.h"
#include "analysis/overview/periodic.h"
#include "analysis/statistics.h"
#include "storage/model/merge_runs.h"
#include "storage/model/text.h"

namespace warpsight {
namespace {

using NameTest = std::function<bool(std::string_view, Kind)>;

struct Calls {
  std::vector<EventId> events;
  ProcessId process{};
};

// The outermost events that pass `test`, on the thread that has the most.
Calls calls_of(const Timeline& timeline, const NameTest& test) {
  std::vector<bool> passes;
  passes.reserve(timeline.symbols.size());
  for (const Symbol& symbol : timeline.symbols)
    passes.push_back(test(timeline.strings[symbol.name], symbol.kind));
  Calls best;
  if (std::ranges::count(passes, true) == 0) return best;
  for (const Track& track : timeline.tracks) {
    if (track.role != TrackRole::Host && track.role != TrackRole::Async) continue;
    std::vector<EventId> events;
    for (const EventId event : track.events) {
      if (passes[index_of(timeline.events.symbol[event])] && !timeline.has_flag(event, kUntimed) &&
          (events.empty() || timeline.start(event) >= timeline.end(events.back())))
        events.push_back(event);
    }
    if (events.size() > best.events.size())
      best = {std::move(events), timeline.thread(track).process};
  }
  return best;
}

// The GPU work that a process launched, in the order of its launches.
std::vector<EventId> launched_by(const Timeline& timeline, ProcessId process) {
  std::vector<EventId> work;
  for (const Track& track : timeline.tracks) {
    if (track.role != TrackRole::Stream) continue;
    for (const EventId event : track.events) {
      if (launching_process(timeline, event) == process) work.push_back(event);
    }
  }
  sort_by_merging_runs(work.begin(), work.end(), [&](EventId a, EventId b) {
    return launch_time(timeline, a) < launch_time(timeline, b);
  });
  return work;
}

std::vector<Nanos> launch_times(const Timeline& timeline, const std::vector<EventId>& work) {
  std::vector<Nanos> times;
  times.reserve(work.size());
  for (const EventId event : work) times.push_back(launch_time(timeline, event));
  return times;
}

std::vector<Nanos> op_starts(const Timeline& timeline, ProcessId process) {
  std::vector<Nanos> times;
  for (const Track& track : timeline.tracks) {
    if (track.role != TrackRole::Host || timeline.thread(track).process != process) continue;
    for (const EventId event : track.events) {
      if (timeline.kind(event) == Kind::Op) times.push_back(timeline.start(event));
    }
  }
  sort_by_merging_runs(times.begin(), times.end(), std::less());
  return times;
}

// Steps between `bounds`, if three in four hold about as many of the times in `work` as is usual.
// With no such times, they must take about as long instead.
std::vector<Step> regular_steps(const std::vector<Nanos>& work, const std::vector<Nanos>& bounds) {
  constexpr std::int64_t kFewestLaunches = 4;
  const auto launched_before = [&](Nanos time) { return std::ranges::lower_bound(work, time); };
  std::vector<Step> steps;
  std::vector<std::int64_t> sizes;
  for (std::size_t i = 1; i < bounds.size(); ++i) {
    steps.push_back({std::ssize(steps) + 1, {bounds[i - 1], bounds[i]}});
    sizes.push_back(work.empty() ? bounds[i] - bounds[i - 1]
                                 : launched_before(bounds[i]) - launched_before(bounds[i - 1]));
  }
  if (steps.size() < 2) return {};
  const std::int64_t usual = median_of(sizes);
  const std::int64_t slack = work.empty() ? usual / 2 : usual / 8;
  const auto alike = std::ranges::count_if(
      sizes, [&](std::int64_t size) { return std::abs(size - usual) <= slack; });
  // The first and the last may be cut off, and are allowed to differ.
  if (usual < kFewestLaunches || alike < 2 || alike * 4 < (std::ssize(sizes) - 2) * 3) return {};
  // A sliver between steps means that some of the bounds lie inside one.
  if (std::any_of(sizes.begin() + 1, sizes.end() - 1,
                  [&](std::int64_t size) { return size < usual / 4; }))
    return {};
  steps.front().partial = sizes.front() < usual - slack;
  steps.back().partial = std::abs(sizes.back() - usual) > slack;
  return steps;
}

// The same, trying every bound, then every second and third: a step may have two optimizers or
// three embeddings.
std::vector<Step> steps_by_stride(const Timeline& timeline, ProcessId process,
                                  const std::vector<Nanos>& bounds, bool open_ended) {
  const std::vector<EventId> work = launched_by(timeline, process);
  const Nanos end = work.empty() ? timeline.wall : timeline.end(work.back());
  // Without a GPU, ops stand in: on a busy machine their number is steady where time is not.
  const std::vector<Nanos> times =
      work.empty() ? op_starts(timeline, process) : launch_times(timeline, work);
  for (std::size_t stride = 1; stride <= 3; ++stride) {
    std::vector<Nanos> taken;
    for (std::size_t i = 0; i < bounds.size(); i += stride) taken.push_back(bounds[i]);
    if (open_ended && end > taken.back()) taken.push_back(end);
    std::vector<Step> steps = regular_steps(times, taken);
    if (steps.empty() && work.empty()) steps = regular_steps({}, taken);
    if (steps.size() >= (open_ended ? 3U : 2U)) return steps;
  }
  return {};
}

FoundSteps from_range(const Timeline& timeline, std::string_view range) {
  const Calls calls =
      calls_of(timeline, [range](std::string_view name, Kind) { return name == range; });
  if (calls.events.empty()) return {};
  FoundSteps found{StepSource::Range, "one for each " + std::string(range), {}, calls.process};
  for (const EventId event : calls.events) {
    found.steps.push_back({std::ssize(found.steps) + 1, timeline.interval(event),
                           timeline.has_flag(event, kUnclosed)});
  }
  return found;
}

FoundSteps from_optimizer(const Timeline& timeline) {
  const Calls calls = calls_of(
      timeline, [](std::string_view name, Kind) { return name.starts_with("Optimizer.step"); });
  if (calls.events.empty()) return {};
  std::vector<Nanos> bounds = {0};
  for (const EventId event : calls.events) bounds.push_back(timeline.end(event));
  return {StepSource::Optimizer, "taken from the ends of Optimizer.step",
          steps_by_stride(timeline, calls.process, bounds, false), calls.process};
}

// A model takes its input once a pass, and never once a layer. Empty if no such call is recorded.
std::optional<FoundSteps> from_model_input(const Timeline& timeline) {
  Calls calls = calls_of(timeline, [](std::string_view name, Kind kind) {
    return activity_named(name, kind) == Activity::DataLoading;
  });
  std::string input = "the DataLoader";
  if (calls.events.empty()) {
    input = "aten::embedding";
    calls = calls_of(timeline, [&](std::string_view name, Kind) { return name == input; });
  }
  if (calls.events.empty()) return std::nullopt;
  std::vector<Nanos> bounds;
  bounds.reserve(calls.events.size());
  for (const EventId event : calls.events) bounds.push_back(timeline.start(event));
  return FoundSteps{StepSource::Repetition, "guessed from similar rounds that begin with " + input,
                    steps_by_stride(timeline, calls.process, bounds, true), calls.process};
}

// The same launches over and over to the end of the run. A stack of layers would be followed by a
// head, and would not both copy from or to the host and wait for the GPU each time. Layers that are
// split across GPUs do, so rounds with collectives are left alone.
FoundSteps from_launch_sequence(const Timeline& timeline) {
  const Calls calls =
      calls_of(timeline, [](std::string_view, Kind kind) { return kind == Kind::Api; });
  if (calls.events.empty()) return {};
  const std::vector<EventId> work = launched_by(timeline, calls.process);
  std::vector<SymbolId> names;
  names.reserve(work.size());
  for (const EventId event : work) names.push_back(timeline.events.symbol[event]);
  const PeriodicTail tail = periodic_tail(names, 3);
  if (tail.period == 0 || tail.length * 5 < work.size() * 4) return {};

  const std::size_t first = work.size() - tail.length;
  FoundSteps found{
      StepSource::Repetition, "guessed from a repeating sequence of launches", {}, calls.process};
  bool has_kernel = false;
  bool copies_in = false;
  bool copies_out = false;  // A result that is read is also waited for.
  for (std::size_t i = first; i < first + tail.period; ++i) {
    if (is_collective(timeline.name(work[i]))) return {};
    has_kernel |= timeline.kind(work[i]) == Kind::Kernel;
    copies_in |= contains(timeline.name(work[i]), "HtoD");
    copies_out |= contains(timeline.name(work[i]), "DtoH");
  }
  for (std::size_t i = first; i < work.size(); i += tail.period) {
    const bool is_last = i + tail.period >= work.size();
    const Interval span = {
        launch_time(timeline, work[i]),
        is_last ? timeline.end(work.back()) : launch_time(timeline, work[i + tail.period])};
    // Rounds inside one graph launch have no time of their own on the host.
    if (span.length() <= 0) return {};
    found.steps.push_back({std::ssize(found.steps) + 1, span, i + tail.period > work.size()});
  }
  const Calls waits = calls_of(timeline, [](std::string_view name, Kind kind) {
    return activity_named(name, kind) == Activity::Synchronising;
  });
  const bool meets_host = copies_out || (copies_in && waits.events.size() >= found.steps.size());
  return has_kernel && meets_host ? found : FoundSteps();
}

FoundSteps first_that_applies(const Timeline& timeline) {
  if (std::vector<Step> marked = marked_steps(timeline); !marked.empty()) {
    const Calls marks = calls_of(
        timeline, [](std::string_view name, Kind) { return step_number(name).has_value(); });
    return {StepSource::Markers, "marked by the profiler", std::move(marked), marks.process};
  }
  if (FoundSteps found = from_optimizer(timeline); !found.steps.empty()) return found;
  if (std::optional<FoundSteps> found = from_model_input(timeline)) return std::move(*found);
  return from_launch_sequence(timeline);
}

}  // namespace

std::string_view source_code(StepSource source) {
  constexpr std::array<std::string_view, 5> kCodes = {"none", "markers", "range", "optimizer",
                                                      "repetition"};
  return kCodes[index_of(source)];
}

FoundSteps find_steps(const Timeline& timeline, std::string_view range) {
  FoundSteps found = range.empty() ? first_that_applies(timeline) : from_range(timeline, range);
  return found.steps.empty() ? FoundSteps() : found;
}

std::vector<std::string> step_range_choices(const Timeline& timeline) {
  constexpr std::size_t kMostChoices = 30;
  struct Total {
    Nanos time = 0;
    std::size_t calls = 0;
  };
  std::map<StringId, Total> totals;
  for (const Track& track : timeline.tracks) {
    if (track.role != TrackRole::Host) continue;
    for (const EventId event : track.events) {
      if (timeline.kind(event) != Kind::Range) continue;
      Total& total = totals[timeline.symbol(event).name];
      total.time += timeline.duration(event);
      ++total.calls;
    }
  }
  std::vector<std::pair<Nanos, StringId>> repeated;
  for (const auto& [name, total] : totals) {
    if (total.calls > 1) repeated.emplace_back(-total.time, name);
  }
  std::ranges::sort(repeated);
  std::vector<std::string> names;
  for (std::size_t i = 0; i < std::min(repeated.size(), kMostChoices); ++i)
    names.emplace_back(timeline.strings[repeated[i].second]);
  return names;
}

}  // namespace warpsight
