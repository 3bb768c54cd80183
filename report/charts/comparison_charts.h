#pragma once

#include <vector>

#include "analysis/compare/comparison.h"
#include "analysis/compare/row_detail.h"
#include "report/charts/drawing.h"

// Each chart is empty if the comparison has nothing to show in it.
namespace warpsight {

// From the headline before to the headline after, by what the GPUs did.
Drawing parts_waterfall(const Comparison& comparison, double width, std::size_t most_steps);
// From the total before to the total after, by the largest of the main rows.
Drawing rows_waterfall(const Comparison& comparison, double width, std::size_t most_steps);

// The headline in each run, or with few runs in each step, as dots on one scale.
Drawing samples_chart(const Comparison& comparison, double width);
inline constexpr double kPairedBarHeight = 22;
// Two tables side by side: before's bars go left from the names, and after's go right.
Drawing paired_bars(const std::vector<const RowChange*>& rows, double width);
// The durations of both sides' calls, one histogram over the other.
Drawing overlaid_histograms(const RowDetail& detail, double width, double height);
// The work of a typical step on each side, on one scale, with ribbons between the matches.
Drawing matched_steps_chart(const Matching& matching, double width);

inline Ink ink_of(Nanos change) {
  return change < 0 ? Ink::Faster : change > 0 ? Ink::Slower : Ink::Quiet;
}

}  // namespace warpsight
