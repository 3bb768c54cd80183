#pragma once

#include <optional>
#include <vector>

#include "storage/model/run.h"

namespace warpsight {

// How much of one GPU a kernel's grid can reach.
class Occupancy {
 public:
  Occupancy(const Run& run, ProcessId gpu);

  // Blocks over SMs, and at most 1. It is 1 if the trace does not tell.
  double share_of_sms(EventId kernel);

 private:
  double read_share(EventId kernel) const;

  const Timeline& timeline_;
  double sms_ = 0;
  std::vector<double> by_argument_set_;  // Negative until it has been read.
};

}  // namespace warpsight
