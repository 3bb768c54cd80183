#pragma once

#include <vector>

#include "analysis/compare/samples.h"

namespace warpsight {

// Which figures of two sides are of equal work. Less work is no speed-up.
struct WorkCheck {
  bool ranks_compare = true;
  bool totals_compare = true;
  bool walls_compare = true;  // Windows of fixed length can hold equal work, and still do not.
  bool steps_compare = true;
  bool steps_are_units = true;  // False if the sides cut the same work into different steps.
  // The after side's calls in a step over the before side's, if nearly all rows agree on that.
  double factor = 1;
  // A slow-down still holds: the sides were run as one job, and the after side makes more calls.
  bool more_work_is_slower = false;
  double call_error = 0;  // The share of the calls in a window that its two ends may have cut.
  bool has_failed = false;
  bool is_window = false;
  bool knows_prompts = true;    // Whether the marks of prefill steps give their tokens.
  double uncompared_share = 0;  // Of steady time, in steps whose load the other side lacks.
  // What one slow step more or less does to step time, if the numbers of steps differ.
  Nanos step_error = 0;
  std::vector<Comparison::Warning> warnings;
};

// Compares how much work the sides did. It also gives the runs their `calls`, if they are windows
// to be compared per call.
WorkCheck check_work(Samples& samples);

}  // namespace warpsight
