#include "analysis/index/histogram.h"

#include <algorithm>
#include <cmath>

namespace warpsight {

Nanos Histogram::edge(std::size_t bin) const {
  const auto base = static_cast<double>(shortest + 1);
  const double position = static_cast<double>(bin) / static_cast<double>(counts.size());
  return std::llround(base * std::pow(static_cast<double>(longest + 1) / base, position)) - 1;
}

double Histogram::position_of(Nanos duration) const {
  if (longest == shortest) return 0;
  const auto from_shortest = [this](Nanos value) {
    return std::log1p(static_cast<double>(value - shortest) / static_cast<double>(shortest + 1));
  };
  return from_shortest(std::clamp(duration, shortest, longest)) / from_shortest(longest);
}

std::size_t Histogram::bin_of(Nanos duration) const {
  return std::min(
      static_cast<std::size_t>(position_of(duration) * static_cast<double>(counts.size())),
      counts.size() - 1);
}

Histogram duration_histogram(const Timeline& timeline, std::span<const EventId> events,
                             std::size_t bins) {
  Histogram histogram{events.empty() ? 0 : kMaxDuration, 0, std::vector<std::size_t>(bins)};
  for (const EventId event : events) {
    histogram.shortest = std::min(histogram.shortest, timeline.duration(event));
    histogram.longest = std::max(histogram.longest, timeline.duration(event));
  }
  for (const EventId event : events) ++histogram.counts[histogram.bin_of(timeline.duration(event))];
  return histogram;
}

}  // namespace warpsight
