#include "report/charts/axes.h"

#include <algorithm>
#include <cmath>

#include "base/statistics.h"
#include "base/units.h"

namespace warpsight {
namespace {

constexpr double kAxisLetters = 11;

}  // namespace

void add_time_axis(Drawing& chart, const Plot& plot, Nanos highest) {
  Nanos step = 1;  // 1, 2, 5, 10, ...
  for (int i = 0; step <= highest / 5; ++i) step = i % 3 == 1 ? step / 2 * 5 : step * 2;
  for (Nanos rule = 0; rule <= highest / step; ++rule) {
    const double y = std::round(plot.y_of(share_of(rule * step, highest)));
    chart.boxes.push_back({plot.left, y, plot.width(), 1, Ink::Line});
    chart.labels.push_back({format_time(rule * step, step), 0, y, plot.left - 8, Ink::Quiet,
                            Align::Right, kAxisLetters});
  }
}

void add_bottom_axis(Drawing& chart, double left, std::string start, std::string middle,
                     std::string end) {
  const double length = chart.width - left;
  chart.boxes.push_back({left, chart.height, length, 1, Ink::Line});
  const double side = std::max(room_for(start, kAxisLetters), room_for(end, kAxisLetters)) + 8;
  const auto add = [&chart](std::string text, double x, double room, Align align) {
    chart.labels.push_back(
        {std::move(text), x, chart.height + 11, room, Ink::Quiet, align, kAxisLetters});
  };
  add(std::move(start), left, side, Align::Left);
  add(std::move(middle), left + side, length - 2 * side, Align::Centre);
  add(std::move(end), chart.width - side, side, Align::Right);
  chart.height += kAxisHeight;
}

void add_slot_names(Drawing& chart, const Plot& plot, double middle,
                    const std::vector<std::string>& names) {
  const double pitch = std::max(plot.width() / static_cast<double>(names.size()), 1e-3);
  double room = 0;
  for (const std::string& name : names) room = std::max(room, room_for(name, kAxisLetters) + 6);
  // Names that stand for several slots are set well apart, so as not to read as one number.
  const auto stride = room <= pitch ? 1 : static_cast<std::size_t>(std::ceil((room + 24) / pitch));
  for (std::size_t slot = 0; slot < names.size(); slot += stride) {
    const double left = plot.left + (static_cast<double>(slot) + 0.5) * pitch - room / 2;
    if (left + room <= chart.width + 3)
      chart.labels.push_back(
          {names[slot], left, middle, room, Ink::Quiet, Align::Centre, kAxisLetters});
  }
}

Drawing::Path flag_at(Drawing::Point tip) {
  const double top = tip.y - kFlagSize;
  return {{tip, {tip.x - kFlagSize / 2, top}, {tip.x + kFlagSize / 2, top}}, Ink::Slower};
}

Drawing::Box dot_at(Drawing::Point centre, double size, Paint paint) {
  return {.x = centre.x - size / 2,
          .y = centre.y - size / 2,
          .width = size,
          .height = size,
          .paint = paint,
          .radius = size / 2};
}

Drawing legend(const std::vector<LegendEntry>& entries, double width) {
  constexpr double kLine = 17;
  Drawing chart{width};
  double x = 0;
  double y = 0;
  for (const LegendEntry& entry : entries) {
    const double indent = entry.mark == LegendEntry::Mark::None ? 0 : 15;
    const double room =
        std::min(width - indent, std::max(room_for(entry.title), room_for(entry.figures)) + 4);
    if (x > 0 && x + indent + room > width) {
      x = 0;
      y = chart.height + 3;
    }
    if (entry.mark == LegendEntry::Mark::Square)
      chart.boxes.push_back({x, y + 4, 9, 9, entry.paint});
    if (entry.mark == LegendEntry::Mark::Flag) chart.paths.push_back(flag_at({x + 4, y + 13}));
    chart.labels.push_back({entry.title, x + indent, y + kLine / 2, room, Ink::Quiet});
    if (!entry.figures.empty())
      chart.labels.push_back({entry.figures, x + indent, y + kLine * 1.5, room});
    chart.height = std::max(chart.height, y + (entry.figures.empty() ? 1 : 2) * kLine);
    x += indent + room + 10;
  }
  return chart;
}

}  // namespace warpsight
