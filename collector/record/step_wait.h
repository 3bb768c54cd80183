#pragma once

#include "collector/read/excerpt.h"
#include "collector/read/steady_steps.h"
#include "collector/record/capture_request.h"
#include "collector/record/live_spool.h"

namespace warpsight::collector {

// Waits until a program has made the steps that a capture asks for, in each of its ranks.
class StepWait {
 public:
  StepWait(const LiveSpool& live, const CaptureRequest& request);

  // Whether the gate should open now, for a capture that names its first step.
  bool is_near() const;
  // Steps that begin before `time` are not whole.
  void begin(spool::Ticks time) { wanted_.not_before = time; }
  void start_at(std::int64_t step) { wanted_.first = step; }
  // Says whether it has the steps.
  bool look(bool is_last_chance);

  // These two need look() to have succeeded.
  spool::Excerpt excerpt() const;
  // What was not as asked, as sentences.
  std::vector<std::string> remarks() const;
  // "steps 4 to 8, each ending with the optimizer's step"
  std::string describe() const;

  // Of the process that has made the most: all its steps, and those that could be taken.
  std::int64_t steps_made() const;
  std::int64_t steps_to_offer() const;
  // Why look() has not succeeded, to follow "after".
  std::string shortfall() const;

 private:
  spool::StepLogs logs_to_take(bool is_last_chance) const;
  std::set<std::int32_t> ranks_beside(const spool::StepLogs& logs) const;
  bool is_part_of_a_job() const;

  const LiveSpool& live_;
  spool::WantedSteps wanted_;
  std::optional<spool::Ticks> first_was_ready_;
  std::map<std::uint32_t, std::int64_t> firsts_;  // By serial.
  std::set<std::int32_t> ranks_left_out_;
};

// The first step that a capture could take in all processes, if it were asked for now.
std::int64_t soonest_step(const LiveSpool& live);

}  // namespace warpsight::collector
