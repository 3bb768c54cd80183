#pragma once

#include <vector>

#include "base/time.h"

namespace warpsight {

// Sorts spans, and joins those that touch.
std::vector<Interval> joined_spans(std::vector<Interval> spans);
// How much of `span` some joined spans cover.
Nanos covered_by(const std::vector<Interval>& spans, Interval span);

// How long each part of a thread's recorded time would take after a change.
class Pace {
 public:
  // The time in `spans`, which are joined, takes `factor` times as long as it did so far.
  void scale(const std::vector<Interval>& spans, double factor) {
    scale(spans, std::vector(spans.size(), factor));
  }
  // With a factor for each span. They are in time order, and may touch.
  void scale(const std::vector<Interval>& spans, const std::vector<double>& factors);
  bool is_unchanged() const { return turns_.empty(); }
  double length_of(Interval span) const {
    return turns_.empty() ? static_cast<double>(span.length())
                          : until(span.end) - until(span.begin);
  }

 private:
  struct Turn {
    Nanos from = 0;
    double factor = 1;
    double before = 0;  // What until() gives for `from`.
  };

  double until(Nanos time) const;

  std::vector<Turn> turns_;
};

}  // namespace warpsight
