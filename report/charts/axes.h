#pragma once

#include <string>
#include <vector>

#include "report/charts/drawing.h"
#include "storage/model/ids.h"

// The parts that charts share.
namespace warpsight {

// Where a chart's data goes, inside its axes.
struct Plot {
  double left = 0;
  double top = 0;
  double right = 0;
  double bottom = 0;

  double width() const { return right - left; }
  // `share` runs from 0 at the bottom to 1 at the top.
  double y_of(double share) const { return bottom - share * (bottom - top); }
};

inline constexpr double kAxisWidth = 68;
inline constexpr double kAxisHeight = 20;

// Rules across the plot at round times, named left of it. The plot's top is at `highest`.
void add_time_axis(Drawing& chart, const Plot& plot, Nanos highest);
// A rule under the chart, from `left` on, with texts at its start, middle and end. The chart grows.
void add_bottom_axis(Drawing& chart, double left, std::string start, std::string middle,
                     std::string end);
// Names equal slots across the plot, on a line at `middle`. Where they would touch, only every
// second, third, ... is named.
void add_slot_names(Drawing& chart, const Plot& plot, double middle,
                    const std::vector<std::string>& names);

// A triangle that points down at `tip`.
inline constexpr double kFlagSize = 8;
Drawing::Path flag_at(Drawing::Point tip);
Drawing::Box dot_at(Drawing::Point centre, double size, Paint paint);

struct LegendEntry {
  enum class Mark : std::uint8_t { Square, Flag, None };

  std::string title;
  Paint paint = Ink::Quiet;
  Mark mark = Mark::Square;
  std::string figures;  // For a second line.
};
// The entries side by side, on as many lines as they need.
Drawing legend(const std::vector<LegendEntry>& entries, double width);

}  // namespace warpsight
