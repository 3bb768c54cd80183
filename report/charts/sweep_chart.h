#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/sweeps/sweep.h"
#include "report/charts/drawing.h"

namespace warpsight {

// The series that one chart shows together.
struct SweepPlot {
  std::string title;
  std::vector<Sweep::Series> series;
};
// What there is to plot, the most telling first.
std::vector<SweepPlot> sweep_plots(const Sweep& sweep);

// For the sweep's heat map, which holds GPU time if the runs have any.
Colour colour_of_ops(const Sweep& sweep);

inline constexpr std::string_view kRunsByWork = "Runs, least work first";

// A dot for each run against one of the sweep's parameters or, with none, the runs in order of
// their work. The ids are runs.
Drawing sweep_chart(const Sweep& sweep, const SweepPlot& shown,
                    std::optional<std::size_t> parameter, double width, double height);

}  // namespace warpsight
