#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/findings/overview.h"
#include "analysis/sweeps/heat_map.h"
#include "report/charts/drawing.h"

// Where the time of a run or a job goes.
namespace warpsight {

struct NamedTime {
  std::string name;
  Nanos time = 0;
  Paint paint = Ink::Host;
};
// Horizontal bars on one scale, for as many of the first times as fit.
Drawing bar_chart(std::string title, const std::vector<NamedTime>& times, double width,
                  double most_height);

// One bar in parts, with a legend that gives their figures.
Drawing split_bar(const std::vector<TimePart>& parts, double width);

// A column for each step, split by where its time goes. Slow steps are flagged, and those that are
// not steady are faded and may run off the top. Where steps outnumber the pixels, a column shows
// the slowest of those that share it, so that none is hidden. The ids are indexes of steps.
Drawing steps_chart(const Overview& overview, double width);

// Cells show their times where there is room. Where columns outnumber the pixels, a cell shows the
// hottest of those that share it. The ids are for run_of_cell() and tip_of_cell().
Drawing heat_map_chart(const HeatMap& map, Colour colour, double width,
                       std::optional<std::size_t> marked_run = {});
std::size_t run_of_cell(const HeatMap& map, std::size_t id);
std::string tip_of_cell(const HeatMap& map, std::size_t id);

}  // namespace warpsight
