#pragma once

#include <optional>
#include <vector>

#include "analysis/ranks/job.h"

// Which rank the others lose their time to. docs/reference/ranks.md gives the rules.
namespace warpsight {

// One rank's wait in one collective, less what it spent waiting in another at the same time.
struct Delay {
  std::size_t collective = 0;  // An index of Job::collectives.
  std::size_t run = 0;
  EventId event = kNoEvent;
  std::size_t culprit = 0;  // The run that it waited for, or the one that held that run up.
  Nanos time = 0;
  Nanos counted = 0;  // The part that decides the verdict: no start-up, and no clock error.
};

struct Blame {
  enum class Verdict : std::uint8_t {
    Trivial,    // No rank waits long for another.
    OneRank,    // The costliest stands out.
    TakeTurns,  // Several are late, and none stands out.
    Pipeline,   // The waits are in sends, and no stage works clearly longer than the rest.
    Unknown,    // Too much of the communication is unmatched.
  };

  Verdict verdict = Verdict::Trivial;
  std::vector<Delay> delays;
  // By run: the counted waits for it, summed over time, and averaged over the other ranks.
  std::vector<Nanos> costs;
  std::vector<std::size_t> by_cost;      // Runs, the costliest first.
  std::optional<std::size_t> costliest;  // Empty if no rank is late, or there is a tie.
  bool is_of_steady_steps = false;
  // The rest are summed over time and averaged over the other ranks too.
  // By run: the waits for it outside the steady steps, or from its recording's late start.
  std::vector<Nanos> left_out;
  // Parts of the highest cost: from a late start where no steps set that apart, and in sends.
  Nanos from_late_start = 0;
  Nanos in_sends = 0;

  bool finds_late_ranks() const {
    return verdict == Verdict::OneRank || verdict == Verdict::TakeTurns;
  }
};

// Weighs the waits of a job. `steady` has, by run, the span of its steady steps on its own clock.
Blame blame_of(const std::vector<RunPtr>& runs, const Job& job,
               const std::vector<std::optional<Interval>>& steady);

}  // namespace warpsight
