#pragma once

#include <span>
#include <vector>

#include "storage/model/timeline.h"

namespace warpsight {

// How the durations of some events are spread.
struct Histogram {
  Nanos shortest = 0;
  Nanos longest = 0;
  std::vector<std::size_t> counts;

  // Bins are equal on a logarithmic scale, since a few slow calls would crowd the rest into one.
  std::size_t bin_of(Nanos duration) const;
  // From 0 at the shortest to 1 at the longest, on that scale.
  double position_of(Nanos duration) const;
  // Roughly the duration at which a bin begins.
  Nanos edge(std::size_t bin) const;
};

Histogram duration_histogram(const Timeline& timeline, std::span<const EventId> events,
                             std::size_t bins);

}  // namespace warpsight
