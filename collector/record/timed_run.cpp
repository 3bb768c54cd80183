#include "collector/record/timed_run.h"

#include <algorithm>

#include "base/statistics.h"
#include "collector/record/free_memory.h"

namespace warpsight::collector {
namespace {

using namespace std::chrono_literals;
using spool::Stepper;

constexpr std::uint32_t kNever = UINT32_MAX;
// A rehearsal reads the GPU's memory here, when the optimizer has made its state.
constexpr std::uint32_t kSettledStep = 3;

Nanos board_time() {
  return static_cast<Nanos>(spool::nanos_on(CLOCK_MONOTONIC));
}

Nanos between(std::uint64_t first, std::uint64_t second) {
  return static_cast<Nanos>(second - first);
}

RecordCall with_step_ends(RecordCall call, const TurnPlan* plan) {
  call.capture.step_ends = plan == nullptr || plan->method != Method::WholeRuns;
  return call;
}

void set_up_board(spool::Control& control, const TurnPlan* plan, std::size_t side) {
  spool::StepBoard& board = control.steps;
  control.has_long_pauses = board.is_wanted;
  if (plan == nullptr) {
    control.gate.hold();
    board.time_from = kSettledStep;
    board.time_to = kNever;
    return;
  }
  board.only_signal = plan->signals[side];
  board.capture_until = plan->recorded;
  if (plan->start_together) {
    control.gate.hold();
    board.capture_from = plan->warm_up;
  }
  if (plan->method == Method::Turns) {
    board.hold_at = plan->start_together ? plan->warm_up : plan->recorded;
  } else {
    board.time_from = plan->recorded + 1;
    board.time_to = plan->last;
  }
}

}  // namespace

TimedRun::TimedRun(RecordCall call, const TurnPlan* plan, std::size_t side, Patience patience)
    : plan_(plan),
      side_(side),
      patience_(std::move(patience)),
      program_(with_step_ends(std::move(call), plan),
               [&](spool::Control& control) { set_up_board(control, plan, side); }) {}

// A launcher's own ranges are no steps beside the optimizers of its workers.
std::vector<const Stepper*> TimedRun::steppers() const {
  std::vector<const Stepper*> best;
  for (const Stepper& stepper : program_.board().steppers) {
    if (stepper.steps == 0) continue;
    if (!best.empty() && stepper.signal > best[0]->signal) best.clear();
    if (best.empty() || stepper.signal == best[0]->signal) best.push_back(&stepper);
  }
  return best;
}

std::uint32_t TimedRun::steps_done() const {
  std::uint32_t fewest = kNever;
  for (const Stepper* stepper : steppers()) fewest = std::min(fewest, stepper->steps.load());
  return fewest == kNever ? 0 : fewest;
}

bool TimedRun::wait_until(const std::function<bool()>& is_done) {
  constexpr Nanos kPoll = 10'000'000;
  constexpr Nanos kIdlePoll = 1'000'000'000;
  Nanos waited = 0;
  Nanos looked_at = 0;
  Nanos at_work_at = 0;
  std::uint32_t steps = steps_done();
  CoreMeter idleness;
  while (true) {
    const std::uint32_t arrivals = program_.board().arrivals;
    if (is_done()) return true;
    if (program_.has_ended()) return is_done();
    patience_.check();
    if (waited - looked_at > kIdlePoll) {
      looked_at = waited;
      program_.find_groups();
      if (idleness.read(program_.processes()).idle_share() < 0.99) at_work_at = waited;
      if (steps_done() != steps) at_work_at = waited;
      steps = steps_done();
    }
    has_hung_ = waited > patience_.longest.value_or(waited) ||
                waited - at_work_at > patience_.longest_idle.value_or(waited);
    if (has_hung_) return false;
    const Nanos began = board_time();
    spool::wait_while(program_.board().arrivals, arrivals, kPoll);
    // After Ctrl+Z, the time that we were away is not the program's.
    waited += std::min(board_time() - began, 10 * kPoll);
  }
}

bool TimedRun::wait_until_held() {
  const bool is_held = wait_until([this] {
    return steppers().size() >= plan_->steppers[side_] && steps_done() == program_.board().hold_at;
  });
  if (is_held) program_.stop();
  return is_held;
}

bool TimedRun::wait_for_first_turn() {
  return wait_until_held();
}

void TimedRun::add_clocks() {
  const std::vector<const Stepper*> all = steppers();
  if (all.empty() || std::ranges::any_of(all, [&](const Stepper* stepper) {
        return stepper->timed_steps != all[0]->timed_steps;
      }))
    return;
  timed_steps_ += all[0]->timed_steps;
  for (const Stepper* stepper : all) {
    for (const auto clock :
         {&spool::ThreadClock::wall, &spool::ThreadClock::running, &spool::ThreadClock::waiting})
      timed_.*clock += (stepper->timed_to.*clock - stepper->timed_from.*clock) / all.size();
  }
}

void TimedRun::begin_turn(const Turn& turn, const TimedRun* after) {
  spool::StepBoard& board = program_.board();
  use_of_turn_ = turn.use;
  const bool is_recorded = turn.use == Turn::Use::Recorded;
  board.time_from = is_recorded ? 0 : board.hold_at + turn.lead_in;
  board.time_to = is_recorded ? 0 : turn.last_step;
  board.has_core = after != nullptr;
  if (after != nullptr) board.core = after->steppers().at(0)->core;
  meter_.read(program_.processes());
  board.hold_at = turn.last_step;
  program_.go_on();
  spool::wake_all(board.hold_at);
}

bool TimedRun::wait_for_end_of_turn() {
  if (!wait_until_held()) return false;
  if (use_of_turn_ == Turn::Use::Recorded) return true;
  const Stepper& first = *steppers().at(0);
  turns_.push_back({use_of_turn_, std::max(first.timed_steps, 1U),
                    between(first.timed_from.wall, first.timed_to.wall) -
                        between(first.timed_from.waiting, first.timed_to.waiting)});
  if (use_of_turn_ == Turn::Use::SideBySide) return true;
  use_.add(meter_.read(program_.processes()));
  add_clocks();
  return true;
}

void TimedRun::watch_steps() {
  const std::uint32_t steps = steps_done();
  const auto began = std::chrono::steady_clock::now();
  if (steps < program_.board().time_from || steps == steps_seen_ || began < next_reading_) return;
  steps_seen_ = steps;
  use_.add(unconfirmed_);
  const std::vector<pid_t> processes = program_.processes();
  if (memory_ == 0) {
    memory_ = memory_held_by(processes);
    memory_left_ = free_memory();
  }
  unconfirmed_ = meter_.read(processes);
  // With hundreds of threads, a reading takes milliseconds.
  next_reading_ = began + std::min<std::chrono::nanoseconds>(
                              20 * (std::chrono::steady_clock::now() - began), 1s);
}

bool TimedRun::run_to_end() {
  spool::StepBoard& board = program_.board();
  const bool takes_turns = board.hold_at > 0;
  if (takes_turns) {
    board.time_from = board.time_to = board.hold_at = 0;
    program_.go_on();
    spool::wake_all(board.hold_at);
  }
  auto last_seen = static_cast<std::uint64_t>(board_time());
  if (!wait_until([&] {
        if (!takes_turns && board.is_wanted) watch_steps();
        return program_.has_ended();
      }))
    return false;
  for (const Stepper* stepper : steppers()) last_seen = std::max(last_seen, stepper->last_end);
  after_last_step_ = board_time() - static_cast<Nanos>(last_seen);
  if (!takes_turns) add_clocks();
  return true;
}

Nanos TimedRun::rest_in_a_step() const {
  return std::max<Nanos>(0, between(timed_.running + timed_.waiting, timed_.wall)) /
         std::max(timed_steps_, 1U);
}

Rehearsal TimedRun::rehearsal() const {
  Rehearsal seen{.wall = board_time() - static_cast<Nanos>(program_.started_at()),
                 .steps = steps_done(),
                 .use = use_,
                 .memory = memory_,
                 .memory_left = memory_left_};
  const std::vector<const Stepper*> all = steppers();
  if (all.empty()) return seen;
  const Stepper& first = *all[0];
  seen.signal = first.signal;
  seen.steppers = static_cast<std::uint32_t>(all.size());
  seen.are_in_step = program_.board().stepper_count <= program_.board().steppers.size() &&
                     std::ranges::all_of(all, [&](const Stepper* other) {
                       return other->steps == first.steps &&
                              other->first_ends[0] <= first.last_end &&
                              first.first_ends[0] <= other->last_end;
                     });
  seen.first_steps = {0};
  for (std::size_t i = 1; i < std::min<std::size_t>(first.steps, spool::kFirstSteps); ++i)
    seen.first_steps.push_back(between(first.first_ends[i - 1], first.first_ends[i]));
  seen.longest_later_step = static_cast<Nanos>(first.longest_later_step);
  const Stepper* fullest = std::ranges::min(all, {}, &Stepper::gpu_free);
  seen.gpu_memory = between(fullest->gpu_free, fullest->gpu_total);
  seen.gpu_memory_left = static_cast<std::int64_t>(fullest->gpu_free);
  return seen;
}

std::optional<StepTiming> TimedRun::timing(double error) const {
  if (timed_steps_ == 0) return std::nullopt;
  const Stepper& first = *steppers()[0];
  const auto time = static_cast<Nanos>(timed_.wall);
  const bool is_alone = use_.threads_at_work() <= 1;
  const Nanos lost =
      is_alone ? static_cast<Nanos>(timed_.waiting)
               : saturated(static_cast<double>(time) * share_of(use_.lost_to_others(), use_.wall));
  StepTiming timing{
      .steps = steps_done(),
      .timed_steps = timed_steps_,
      .time = time,
      .lost = std::min(lost, time),
      // A thread that waits for a core may cost nothing while the GPU or a worker is behind.
      .takes_out_lost = is_alone && first.gpu_total == 0,
      .outside =
          between(program_.started_at(), first.first_ends[plan_->warm_up - 1]) + after_last_step_};
  for (const TurnTime& turn : turns_) {
    if (turn.use == Turn::Use::SideBySide) timing.side_by_side += turn.steps;
  }
  if (timing.side_by_side == 0) return timing;
  timing.timed_steps += timing.side_by_side;
  timing.lost =
      saturated(static_cast<double>(timing.lost) * share_of(timing.timed_steps, timed_steps_));
  timing.time = time_of_all(turns_, error) + timing.lost;
  return timing;
}

Recording TimedRun::finish() {
  if (!program_.has_ended()) program_.kill();
  return program_.finish();
}

}  // namespace warpsight::collector
