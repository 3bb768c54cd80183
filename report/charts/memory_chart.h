#pragma once

#include "analysis/memory/memory_bands.h"
#include "analysis/memory/memory_moment.h"
#include "analysis/steps/steps.h"
#include "report/charts/axes.h"

namespace warpsight {

struct MemoryChartView {
  Interval time;
  MaybeNanos moment;                // The one that a table is about.
  std::optional<std::size_t> band;  // The others are dimmed.
  // The caller paints MemoryChart::columns under the drawing, which is much faster than boxes.
  bool paints_bands = false;

  double opacity_of(std::size_t other) const { return band.value_or(other) == other ? 1 : 0.55; }
};

Colour band_colour(const MemoryBands& bands, std::size_t band);

// Allocated memory as stacked bands under a line for what is reserved, with the steps, the peak and
// failures. Each column of pixels shows its fullest moment.
struct MemoryChart {
  Drawing drawing;
  Plot plot;
  std::int64_t top = 1;  // The bytes at the top of the plot.
  Interval time;
  // For each pixel from the left of the plot, the y of the top of each band.
  std::vector<std::array<double, MemoryBands::kMostBands>> columns;

  // The time that the pixel at `x` covers.
  Interval column_at(double x) const;
  std::optional<std::size_t> band_at(const MemoryBands::State& state, double y) const;
};
MemoryChart memory_chart(const MemoryBands& bands, const Steps& steps, const MemoryChartView& view,
                         double width, double height);

// The segments end to end, on as many lines as fit, with each block in the colour of its band. Ids
// count MemoryMoment::segments.
Drawing segments_chart(const MemoryBands& bands, const MemoryMoment& moment, double width,
                       double height);

}  // namespace warpsight
