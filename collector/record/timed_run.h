#pragma once

#include <chrono>

#include "collector/record/live_program.h"
#include "collector/record/turn_sample.h"
#include "storage/model/step_timing.h"

namespace warpsight::collector {

struct Patience {
  // How long a program may take over one turn, or over a run with no turns. Empty for any time.
  MaybeNanos longest;
  MaybeNanos longest_idle;  // How long it may use next to no CPU.
  // Is called all the while, and throws to give up.
  std::function<void()> check;
};

// One run of one side: it is recorded at first, and then timed with capture off.
class TimedRun {
 public:
  // With no plan, nothing is captured, and the run only shows what the program does.
  TimedRun(RecordCall call, const TurnPlan* plan, std::size_t side, Patience patience);

  // These three return false if the program has ended or hung instead.
  // For Method::Turns: waits until it is ready for its first turn, and stops it there.
  bool wait_for_first_turn();
  bool wait_for_end_of_turn();
  bool run_to_end();

  // Lets it go on. With `after`, it does so on the core where the last turn of that one ended.
  void begin_turn(const Turn& turn, const TimedRun* after = nullptr);
  const TurnTimes& turns() const { return turns_; }

  bool has_hung() const { return has_hung_; }
  bool has_failed() const { return program_.has_failed(); }
  std::uint32_t steps_done() const;
  // How long the thread that steps was asleep or blocked, in a mean timed step.
  Nanos rest_in_a_step() const;
  // These two are for a run that has ended. A run that took turns shows no rehearsal.
  Rehearsal rehearsal() const;
  // `error` is that of time_of_all().
  std::optional<StepTiming> timing(double error) const;
  // Kills a program that has not ended. The caller must discard the spool.
  Recording finish();

 private:
  std::vector<const spool::Stepper*> steppers() const;
  bool wait_until(const std::function<bool()>& is_done);
  bool wait_until_held();
  void add_clocks();
  void watch_steps();

  const TurnPlan* plan_;
  std::size_t side_;
  Patience patience_;
  LiveProgram program_;
  bool has_hung_ = false;

  CoreMeter meter_;
  CoreUse use_;
  spool::ThreadClock timed_{};  // Sums over the turns, and means over the processes that step.
  std::uint32_t timed_steps_ = 0;
  Nanos after_last_step_ = 0;
  Turn::Use use_of_turn_ = Turn::Use::Recorded;
  TurnTimes turns_;  // Of the first process that steps.

  // Of a run with no turns.
  std::uint32_t steps_seen_ = 0;
  CoreUse unconfirmed_;  // It counts once a later step shows that the loop was still going.
  std::chrono::steady_clock::time_point next_reading_;
  std::int64_t memory_ = 0;
  std::int64_t memory_left_ = 0;
};

}  // namespace warpsight::collector
