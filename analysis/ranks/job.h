#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/index/collective_calls.h"

// The traces of one distributed job, on one clock, with who waited for whom.
// docs/reference/ranks.md defines the figures.
namespace warpsight {

// One collective operation across ranks, or a send with its receive.
struct Collective {
  // What one rank spent in it. The wait and the transfer add up to its event's duration.
  struct Share {
    std::size_t run = 0;
    EventId event = kNoEvent;  // A digest has none.
    Nanos wait = 0;
    Nanos transfer = 0;
    std::size_t waited_for = 0;  // The run that entered last, of those that did before it left.
    // On its run's clock: when it entered, and when the host issued that.
    Nanos entry = 0;
    Nanos issued = 0;
  };

  std::string name;
  Nanos start = 0;            // When the first rank entered, on the job's clock.
  std::size_t last = 0;       // The run that entered last.
  std::vector<Share> shares;  // Of the runs that took part, by run.
  Nanos error = 0;            // How far apart its ends are, if they should agree.
  bool is_send = false;

  // Null if the run took no part.
  const Share* share_of(std::size_t run) const;
  Nanos longest_wait() const;
};

struct Job {
  struct Call {
    Interval span;  // On the job's clock.
    bool is_matched = false;
  };

  // By run: what to add to its times to put them on the job's clock, which starts at 0.
  std::vector<Nanos> offsets;
  // Sets of runs that share no collective with each other, and so have no common clock.
  std::size_t islands = 1;
  // How far apart the ends of a collective still are.
  Nanos typical_error = 0;
  Nanos worst_error = 0;
  bool is_on_host = false;               // The events are those of gloo or MPI, and not kernels.
  std::vector<Collective> collectives;   // In time order.
  std::vector<std::vector<Call>> calls;  // By run: all its communication, by start.
  std::optional<std::int64_t> world_size;
  std::size_t most_often_last = 0;  // A run.

  // How many calls are in no collective.
  std::int64_t unmatched(std::size_t run) const;
  std::int64_t unmatched() const;
};

struct Alignment {
  std::optional<Job> job;
  // Why runs that have ranks or collectives were not taken for a job. Empty for any others.
  std::string refusal;
};

Alignment align_ranks(const std::vector<RunPtr>& runs);

// The ranks that one run holds, as when Nsight Systems follows a launcher: its GPUs, or else its
// processes. In `job`, a run stands for one of `members`.
struct InnerJob {
  std::vector<ProcessId> members;
  Job job;
};

// Empty if none of its collectives match.
std::optional<InnerJob> align_within(const Timeline& timeline);

// How many ranks the run's job has, if it says.
std::optional<std::int64_t> world_size(const Run& run);

}  // namespace warpsight
