#pragma once

#include <cstdint>
#include <vector>

#include "storage/model/ids.h"

namespace warpsight::spool {

// Turns the readings of another clock into nanoseconds since 1970. Clocks drift, so it joins the
// moments that are known on both with straight lines. Results lie between 0 and kMaxTime.
class Clock {
 public:
  enum class Rate : std::uint8_t { Unknown, Nanoseconds };

  explicit Clock(Rate rate) : rate_(rate) {}

  void add(std::uint64_t reading, std::uint64_t nanos);
  // Call it after the last add().
  void settle();
  Nanos at(std::uint64_t reading) const;

 private:
  struct Point {
    std::uint64_t reading = 0;
    Nanos nanos = 0;
    double slope = 1;  // Towards the next.
  };

  Rate rate_;
  std::vector<Point> points_;
};

}  // namespace warpsight::spool
