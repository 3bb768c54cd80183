#include "analysis/steps/guesses.h"

#include <algorithm>

#include "analysis/index/arguments.h"
#include "analysis/index/gpu_activity.h"
#include "analysis/names/activities.h"
#include "analysis/names/traits.h"
#include "analysis/steps/marks.h"
#include "analysis/steps/rounds.h"

namespace warpsight {
namespace {

constexpr std::size_t kFewestRounds = 3;
// Less work than this is a lookup or a copy, and no pass of a model.
constexpr std::int64_t kLeastWork = 4;

Calls calls_that(const Timeline& timeline, Activity activity) {
  return calls_of(timeline, [activity](std::string_view name, Kind kind) {
    return activity_named(name, kind) == activity;
  });
}

// Rounds that begin with every `stride`th call. The last ends with the work.
std::vector<Step> rounds_from(const Timeline& timeline, const Calls& calls, std::size_t stride,
                              const WorkLog& work) {
  std::vector<Nanos> bounds = starts_of(timeline, calls.events, stride);
  if (work.end() > bounds.back()) bounds.push_back(work.end());
  std::vector<Step> steps = steps_between(bounds);
  const auto does_a_pass = [&](const Step& step) {
    return work.events().empty() || work.size_of(step.span) >= kLeastWork;
  };
  // A loader is asked once more than it has batches.
  if (!steps.empty() && !does_a_pass(steps.back())) steps.back().state = StepState::Partial;
  const auto passes = std::ranges::count_if(steps, does_a_pass);
  if (steps.size() < kFewestRounds || 2 * passes <= std::ssize(steps)) steps.clear();
  return steps;
}

// A step may take batches from two or three loaders.
Steps from_loader(const Timeline& timeline, const Calls& calls) {
  if (calls.events.empty()) return {};
  const WorkLog work(timeline, calls.thread);
  for (std::size_t stride = 1; stride <= 3; ++stride) {
    const std::vector<Step> rounds = rounds_from(timeline, calls, stride, work);
    // The end of each epoch leaves a sliver, which is no step and joins the one before.
    std::vector<Nanos> bounds;
    for (const Step& round : rounds) {
      if (work.size_of(round.span) * 8 * std::ssize(rounds) >= std::ssize(work.events()))
        bounds.push_back(round.span.begin);
    }
    const std::int64_t slivers = std::ssize(rounds) - std::ssize(bounds);
    if (rounds.empty() || (slivers - 1) * 4 > std::ssize(rounds)) continue;
    const Interval last = rounds.back().span;
    bounds.push_back(bounds.back() == last.begin ? last.end : last.begin);
    return {StepSource::Repetition, "guessed from the calls of the DataLoader",
            steps_between(bounds), calls.thread};
  }
  return {};
}

// The indices of an embedding are [batch, tokens], and a decode step has one token a request.
StepLoad load_of_embedding(const Timeline& timeline, EventId op) {
  const IntegerList shape = read_args<InputArgs>(timeline, op).shape(1);
  if (shape.size() != 2 || std::ranges::min(shape) < 1 || std::ranges::max(shape) > INT32_MAX)
    return {};
  return {shape[1] == 1 ? StepKind::Decode : StepKind::Prefill, shape[0], shape[0] * shape[1]};
}

// A language model embeds its input once a pass, with up to three tables, and never once a layer.
Steps from_embedding(const Timeline& timeline, const Calls& calls) {
  if (calls.events.empty()) return {};
  const WorkLog work(timeline, calls.thread);
  for (std::size_t stride = 1; stride <= 3; ++stride) {
    std::vector<Step> steps = rounds_from(timeline, calls, stride, work);
    if (!are_regular(steps, work)) continue;
    for (std::size_t i = 0; i < steps.size(); ++i)
      steps[i].load = load_of_embedding(timeline, calls.events[i * stride]);
    const auto kind_of = [](const Step& step) { return step.load.kind; };
    const bool generates = std::ranges::count(steps, StepKind::Decode, kind_of) > 0 &&
                           std::ranges::count(steps, StepKind::Plain, kind_of) == 0;
    for (Step& step : steps) step.load = generates ? step.load : StepLoad();
    return {StepSource::Repetition, "guessed from similar rounds that begin with aten::embedding",
            std::move(steps), calls.thread};
  }
  return {};
}

// One graph that is replayed again and again, and holds most of the work. The graphs of a model's
// pieces would not all be of one size.
Steps from_graph_launches(const Timeline& timeline) {
  const Calls calls = calls_of(timeline, [](std::string_view name, Kind kind) {
    return kind == Kind::Api && has_trait(name, Trait::GraphLaunch);
  });
  if (calls.events.size() < kFewestRounds) return {};
  const WorkLog work(timeline, calls.thread);
  const std::int64_t size = work.size_of(timeline.interval(calls.events[0]));
  const bool is_one_graph =
      std::all_of(calls.events.begin(), calls.events.end() - 1,
                  [&](EventId call) { return work.size_of(timeline.interval(call)) == size; });
  const std::int64_t since_first =
      work.size_of({timeline.start(calls.events[0]), timeline.wall + 1});
  if (!work.is_on_gpu() || !is_one_graph || 2 * size * std::ssize(calls.events) <= since_first)
    return {};
  std::vector<Nanos> bounds = starts_of(timeline, calls.events);
  bounds.push_back(std::max(work.end(), timeline.end(calls.events.back())));
  return {StepSource::Repetition, "guessed from the launches of a graph", steps_between(bounds),
          calls.thread};
}

// One sequence of launches over and over to the end of the run. A stack of layers would be followed
// by a head, and would not both copy from or to the host and wait for the GPU each time. Layers
// that are split across GPUs do, so rounds with collectives are left alone.
Steps from_launch_sequence(const Timeline& timeline) {
  const Calls calls = calls_that(timeline, Activity::Launching);
  if (calls.events.empty()) return {};
  const WorkLog log(timeline, calls.thread);
  if (!log.is_on_gpu()) return {};
  const std::vector<EventId>& work = log.events();
  const PeriodicTail tail = periodic_tail(timeline, work, kFewestRounds);
  if (tail.period == 0 || tail.length * 5 < work.size() * 4) return {};

  const std::size_t first = work.size() - tail.length;
  bool has_kernel = false;
  bool copies_in = false;
  bool copies_out = false;  // A result that is read is also waited for.
  for (std::size_t i = first; i < first + tail.period; ++i) {
    if (is_collective(timeline.name(work[i]))) return {};
    has_kernel |= timeline.kind(work[i]) == Kind::Kernel;
    copies_in |= has_trait(timeline.name(work[i]), Trait::CopyToDevice);
    copies_out |= has_trait(timeline.name(work[i]), Trait::CopyToHost);
  }
  std::vector<Nanos> bounds;
  for (std::size_t i = first; i < work.size(); i += tail.period) bounds.push_back(log.times()[i]);
  bounds.push_back(log.end());
  // Rounds inside one graph launch have no time of their own on the host.
  if (std::ranges::adjacent_find(bounds, std::greater_equal()) != bounds.end()) return {};
  Steps steps{StepSource::Repetition, "guessed from a repeating sequence of launches",
              steps_between(bounds), calls.thread};
  if (tail.length % tail.period != 0) steps.all.back().state = StepState::Partial;
  const bool meets_host =
      copies_out || (copies_in && calls_that(timeline, Activity::Synchronising).events.size() >=
                                      steps.all.size());
  return has_kernel && meets_host ? std::move(steps) : Steps();
}

// For a program with no GPU: outermost ops that repeat to the end of the run, and that
// read a result or run a backward pass each time.
Steps from_op_sequence(const Timeline& timeline) {
  const Calls ops =
      calls_of(timeline, [](std::string_view, Kind kind) { return kind == Kind::Op; });
  const PeriodicTail tail = periodic_tail(timeline, ops.events, kFewestRounds);
  if (tail.period < 2 || tail.length * 5 < ops.events.size() * 4) return {};
  const auto round = std::span(ops.events).last(tail.period);
  const bool ends_a_pass = std::ranges::any_of(
      round, [&](EventId op) { return has_trait(timeline.name(op), Trait::EndsPass); });
  if (!ends_a_pass) return {};
  std::vector<Nanos> bounds =
      starts_of(timeline, std::span(ops.events).last(tail.length), tail.period);
  bounds.push_back(timeline.end(ops.events.back()));
  return {StepSource::Repetition, "guessed from a repeating sequence of ops", steps_between(bounds),
          ops.thread};
}

}  // namespace

Steps guessed_steps(const Timeline& timeline) {
  if (Steps steps = steps_of_named_range(timeline); !steps.all.empty()) return steps;
  if (Steps steps = optimizer_steps(timeline); !steps.all.empty()) return steps;
  const Calls loads = calls_that(timeline, Activity::DataLoading);
  const Calls embeddings = calls_of(
      timeline, [](std::string_view name, Kind) { return has_trait(name, Trait::Embedding); });
  if (Steps steps = from_loader(timeline, loads); !steps.all.empty()) return steps;
  if (Steps steps = from_embedding(timeline, embeddings); !steps.all.empty()) return steps;
  if (Steps steps = steps_of_repeated_ranges(timeline); !steps.all.empty()) return steps;
  // A model's input was seen and did not repeat, so whatever does repeat is its layers.
  if (!loads.events.empty() || !embeddings.events.empty()) return {};
  if (gpus_of(timeline).empty()) return from_op_sequence(timeline);
  if (Steps steps = from_graph_launches(timeline); !steps.all.empty()) return steps;
  return from_launch_sequence(timeline);
}

}  // namespace warpsight
