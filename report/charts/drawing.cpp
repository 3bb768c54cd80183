#include "report/charts/drawing.h"

#include <algorithm>

namespace warpsight {

void Drawing::place(Drawing part, double x, double y) {
  for (Box& box : part.boxes) {
    box.x += x;
    box.y += y;
    boxes.push_back(std::move(box));
  }
  for (const Band& band : part.bands) {
    bands.push_back({band.top + y, band.bottom + y, band.top_left + x, band.top_right + x,
                     band.bottom_left + x, band.bottom_right + x, band.ink, band.opacity});
  }
  for (Label& label : part.labels) {
    label.x += x;
    label.middle += y;
    labels.push_back(std::move(label));
  }
  height = std::max(height, y + part.height);
}

Drawing titled_chart(std::string title, double width) {
  Drawing chart{width, kChartTitleHeight};
  chart.labels.push_back({std::move(title), 0, 11, width, Ink::Text, Align::Left, 12, true});
  return chart;
}

}  // namespace warpsight
