#include "collector/record/turn_plan.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/statistics.h"

namespace warpsight::collector {
namespace {

using Rehearsals = std::array<Rehearsal, 2>;

// Steady steps that are recorded in full, to explain a change.
constexpr std::uint32_t kFewestRecorded = 3;
constexpr std::uint32_t kMostRecorded = 12;
constexpr std::uint32_t kFewestTimed = 4;
// The other side empties the caches, and refilling them takes up to a millisecond or so.
constexpr Nanos kShortestTurn = 40'000'000;
// A turn's lead-in is time spent for nothing.
constexpr std::uint32_t kTurnPerLeadIn = 4;

constexpr std::array<const char*, 2> kNamesOfSides = {"before", "after"};

Nanos usual_step(const Rehearsal& side) {
  const std::vector<Nanos>& times = side.first_steps;
  return std::max<Nanos>(1, median_of({times.begin() + std::ssize(times) / 2, times.end()}));
}

// The first step always counts as warm-up, and so does any of the first few that is very slow.
std::uint32_t warm_up_steps(const Rehearsal& side) {
  const Nanos usual = usual_step(side);
  std::uint32_t count = 1;
  while (count < side.first_steps.size() / 2 && side.first_steps[count] > 2 * usual) ++count;
  return count;
}

// A slow step that comes now and then must be among those that are timed, or the verdict would not
// know of it. If it can be, it is also among those that are recorded.
std::uint32_t recorded_around_slow_step(const Rehearsal& side, const TurnPlan& plan) {
  const std::vector<Nanos>& times = side.first_steps;
  const auto is_slow = [usual = usual_step(side)](Nanos time) { return time > 2 * usual; };
  const auto slow = std::find_if(times.begin() + plan.warm_up + 1, times.end(), is_slow);
  if (slow == times.end()) return plan.recorded;
  const auto before_it = static_cast<std::uint32_t>(slow - times.begin());
  const std::uint32_t with_it = std::max(plan.recorded, before_it + 2);
  const bool comes_again =
      is_slow(side.longest_later_step) ||
      std::any_of(times.begin() + std::min<std::ptrdiff_t>(with_it + 1, std::ssize(times)),
                  times.end(), is_slow);
  if (comes_again && with_it <= std::min(plan.last / 3, plan.warm_up + 2 * kMostRecorded))
    return with_it;
  if (comes_again) return plan.recorded;
  return std::clamp(before_it - 1, plan.warm_up + kFewestRecorded, plan.recorded);
}

// A step that the optimizer skips, as it does when gradients overflow, is not counted.
bool have_equal_steps(const Rehearsals& sides) {
  const auto [fewer, more] = std::minmax(sides[0].steps, sides[1].steps);
  const bool may_skip = sides[0].signal == spool::StepSignal::Optimizer;
  return more - fewer <= (may_skip ? more / 10 : 0);
}

std::string why_steps_cannot_be_timed(const Rehearsals& sides) {
  if (sides[0].steps == 0 && sides[1].steps == 0) return "no ends of steps were seen";
  for (std::size_t side = 0; side < 2; ++side) {
    if (sides[side].steps == 0)
      return fmt::format("no ends of steps were seen in {}", kNamesOfSides[side]);
    if (!sides[side].are_in_step)
      return fmt::format("the processes of {} do not make their steps together",
                         kNamesOfSides[side]);
  }
  if (!have_equal_steps(sides))
    return fmt::format("before makes {} steps and after {}", sides[0].steps, sides[1].steps);
  const std::uint32_t warm_up = std::max(warm_up_steps(sides[0]), warm_up_steps(sides[1]));
  const std::uint32_t needed = warm_up + kFewestRecorded + 1 + kFewestTimed;
  const std::uint32_t steps = std::min(sides[0].steps, sides[1].steps);
  return steps < needed
             ? fmt::format("turns take {} steps or more, and they make {}", needed, steps)
             : "";
}

std::string why_both_do_not_fit(const Rehearsals& sides) {
  for (std::size_t side = 0; side < 2; ++side) {
    const Rehearsal& other = sides[1 - side];
    // Neither was seen at its very peak.
    if (other.gpu_memory + other.gpu_memory / 4 > sides[side].gpu_memory_left &&
        sides[side].gpu_memory > 0)
      return "both would not fit in the GPU's memory";
    if (other.memory + other.memory / 4 > sides[side].memory_left && sides[side].memory > 0)
      return "both would not fit in memory";
  }
  return {};
}

// The steps that it takes a side to be in its stride again after a pause.
std::uint32_t lead_in_of(const Rehearsal& side) {
  const auto threads = static_cast<std::uint32_t>(side.use.threads_at_work());
  // A worker's sleep or read goes on while it is stopped, so each has a batch ready for nothing.
  if (threads > 1 && side.use.idle_share() > 0.03) return threads - 1;
  return threads > 1 || side.gpu_memory > 0 ? 1 : 0;
}

}  // namespace

Nanos rest_in_usual_step(const Rehearsal& side) {
  if (side.first_steps.size() < 2) return 0;
  const std::vector<Nanos>& times = side.first_steps;
  const Nanos mean = *mean_of({times.begin() + std::ssize(times) / 2, times.end()});
  const Nanos usual = std::min(usual_step(side), mean);
  const Nanos rest = usual - saturated(static_cast<double>(mean) * (1 - side.use.idle_share()));
  return rest > usual / 10 ? rest : 0;
}

void TurnPlan::go_in_sequence(std::string why) {
  method = Method::InSequence;
  why_no_turns = std::move(why);
}

std::vector<Turn> turns_of(const TurnPlan& plan, std::mt19937_64& random) {
  std::vector<Turn> turns;
  if (plan.start_together) turns.push_back({Turn::Use::Recorded, 0, plan.recorded, random() % 2});
  for (std::uint32_t done = plan.recorded; done < plan.last; done = turns.back().last_step) {
    // Capture is still winding down in the first step.
    const std::uint32_t lead_in = std::max(plan.lead_in, done == plan.recorded ? 1U : 0U);
    const std::uint32_t timed = plan.turn - plan.lead_in;
    // Turns of one length could leave out a slow step every time, or never.
    const std::uint32_t spread = plan.lead_in > 0 ? timed / 2 : 0;
    const std::uint32_t last =
        done + lead_in + timed - spread + static_cast<std::uint32_t>(random() % (2 * spread + 1));
    turns.push_back({Turn::Use::Timed, lead_in, last + plan.lead_in < plan.last ? last : plan.last,
                     random() % 2});
  }
  return turns;
}

TurnPlan plan_without_rehearsal() {
  return {.method = Method::InSequence,
          .why_no_turns = "no warm-up run has shown that there are steps and room",
          .warm_up = 2,
          .recorded = 8};
}

TurnPlan plan_turns(const Rehearsals& sides, const TurnPlan* earlier) {
  TurnPlan plan = earlier != nullptr ? *earlier : TurnPlan();
  plan.why_no_turns = why_steps_cannot_be_timed(sides);
  if (!plan.why_no_turns.empty()) return plan;
  plan.signals = {sides[0].signal, sides[1].signal};
  plan.steppers = {sides[0].steppers, sides[1].steppers};
  plan.last = std::min(sides[0].steps, sides[1].steps);
  if (earlier == nullptr) {
    plan.warm_up = std::max(warm_up_steps(sides[0]), warm_up_steps(sides[1]));
    plan.recorded =
        plan.warm_up + std::clamp((plan.last - plan.warm_up) / 10, kFewestRecorded, kMostRecorded);
    for (const Rehearsal& side : sides) plan.recorded = recorded_around_slow_step(side, plan);
  }
  plan.method = Method::Turns;
  plan.are_single_threaded = std::ranges::all_of(sides, [](const Rehearsal& side) {
    return side.use.threads_at_work() <= 1 && side.steppers == 1 && side.gpu_memory == 0;
  });
  // Loading may take far more memory than the steps do.
  if (earlier == nullptr) {
    plan.start_together =
        plan.are_single_threaded && std::ranges::all_of(sides, [](const Rehearsal& side) {
          return side.use.cores > 1 && side.memory_left > 4 * side.memory;
        });
  }
  const Nanos step = std::min(usual_step(sides[0]), usual_step(sides[1]));
  plan.lead_in = std::max(lead_in_of(sides[0]), lead_in_of(sides[1]));
  plan.turn = std::max(kTurnPerLeadIn * plan.lead_in,
                       plan.lead_in + static_cast<std::uint32_t>((kShortestTurn - 1) / step) + 1);
  if (std::string why = why_both_do_not_fit(sides); !why.empty()) {
    plan.go_in_sequence(std::move(why));
  } else if (plan.recorded + std::max(2 * kTurnPerLeadIn * plan.lead_in, 2U) > plan.last) {
    plan.go_in_sequence(fmt::format("turns take {} steps or more, and they make {}",
                                    plan.recorded + std::max(2 * kTurnPerLeadIn * plan.lead_in, 2U),
                                    plan.last));
  }
  if (plan.last <= plan.recorded + 1) plan.last = 0;
  return plan;
}

}  // namespace warpsight::collector
