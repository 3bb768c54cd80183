#pragma once

#include <optional>
#include <span>
#include <vector>

#include "analysis/index/histogram.h"
#include "report/charts/drawing.h"

// How long the calls of one op or kernel take.
namespace warpsight {

// The ids are the bins that hold a call. A click anywhere means the nearest.
Drawing histogram_chart(const Histogram& histogram, Paint paint, std::optional<std::size_t> marked,
                        double width, double height);

// Events as points of start and duration. Of those that would cover each other, the longest is
// kept.
struct Trend {
  struct Call {
    Drawing::Point place;  // From 0 to 1 each way; the duration's scale is logarithmic.
    EventId event = kNoEvent;
    Interval time;
  };

  Interval span;  // From the start of the first call to the end of the last.
  Nanos shortest = 0;
  Nanos longest = 0;
  std::vector<Call> calls;
};
Trend trend_of(const Timeline& timeline, std::span<const EventId> events);

// The ids are indexes of the trend's calls. A click anywhere means the nearest.
Drawing trend_chart(const Trend& trend, Paint paint, double width, double height);

}  // namespace warpsight
