#pragma once

#include <string>
#include <vector>

#include "storage/model/run.h"

// The traces of one distributed job, on one clock.
//
// A collective ends at about the same moment on every rank, however far apart they entered it. So
// the ends give each clock's offset, and the starts then tell who waited for whom.
namespace warpsight {

struct Collective {
  // What one rank spent in it. The two add up to its kernel's duration.
  struct Share {
    EventId kernel = kNoEvent;
    Nanos wait = 0;  // Until the last rank entered.
    Nanos transfer = 0;
  };

  std::string name;
  Nanos start = 0;            // When the first rank entered, on the job's clock.
  std::size_t last = 0;       // The run that entered last.
  std::vector<Share> shares;  // By run.

  Nanos longest_wait() const;
  Nanos mean_wait_of_others() const;
};

struct Job {
  // By run: what to add to its times to put them on the job's clock, which starts at 0.
  std::vector<Nanos> offsets;
  // How far apart the ends of a collective still are.
  Nanos typical_error = 0;
  Nanos worst_error = 0;
  std::vector<Collective> collectives;  // In time order.
  std::size_t most_often_last = 0;      // A run.
};

struct Alignment {
  std::optional<Job> job;
  // Why runs that have ranks or collectives were not taken for a job. Empty for any others.
  std::string refusal;
};

Alignment align_ranks(const std::vector<RunPtr>& runs);

}  // namespace warpsight
