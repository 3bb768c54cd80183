#include "report/charts/drawing.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/text.h"
#include "storage/model/ids.h"

namespace warpsight {
namespace {

// As a share of the font's size, after DejaVu Sans. A character is counted at its first byte.
double letter_width(char letter) {
  const auto byte = static_cast<unsigned char>(letter);
  if (byte >= 0x80) return byte >= 0xE0 ? 1 : byte >= 0xC0 ? 0.66 : 0;
  if (contains(" .,:;'|/ijlIJ", {&letter, 1})) return 0.33;
  if (contains("frt()[]-!", {&letter, 1})) return 0.41;
  if (contains("mwMW%@<>=+#&", {&letter, 1})) return 0.95;
  return letter >= 'A' && letter <= 'Z' ? 0.73 : is_digit(letter) ? 0.65 : 0.62;
}

}  // namespace

Colour colour_in(const Palette& palette, Paint paint) {
  constexpr std::array<Colour Palette::*, kInkCount> kInks = {
      &Palette::text,   &Palette::quiet,     &Palette::line,         &Palette::panel,
      &Palette::raised, &Palette::selection, &Palette::warning_fill, &Palette::faster,
      &Palette::slower, &Palette::host};
  const Ink* ink = std::get_if<Ink>(&paint);
  return ink != nullptr ? palette.*kInks[index_of(*ink)] : std::get<Colour>(paint);
}

double Drawing::Label::start(double length) const {
  return x + (width - length) * static_cast<double>(index_of(align)) / 2;
}

void Drawing::place(Drawing part, double x, double y) {
  for (Box& box : part.boxes) {
    box.x += x;
    box.y += y;
    boxes.push_back(std::move(box));
  }
  for (Path& path : part.paths) {
    for (Point& point : path.points) point = {point.x + x, point.y + y};
    paths.push_back(std::move(path));
  }
  for (Label& label : part.labels) {
    label.x += x;
    label.middle += y;
    labels.push_back(std::move(label));
  }
  height = std::max(height, y + part.height);
}

const Drawing::Box* Drawing::box_near(Point point) const {
  const Box* nearest = nullptr;
  double least = reach;
  for (const Box& box : boxes) {
    if (!box.id) continue;
    const double distance =
        std::hypot(std::max({0.0, box.x - point.x, point.x - box.x - box.width}),
                   std::max({0.0, box.y - point.y, point.y - box.y - box.height}));
    if (distance > least) continue;
    least = distance;
    nearest = &box;
  }
  return nearest;
}

const Drawing::Box* Drawing::box_with(std::size_t id) const {
  const auto found = std::ranges::find(boxes, std::optional(id), &Box::id);
  return found == boxes.end() ? nullptr : &*found;
}

Drawing titled_chart(std::string title, double width) {
  Drawing chart{width, kChartTitleHeight};
  chart.labels.push_back({std::move(title), 0, 11, width, Ink::Text, Align::Left, 12, Face::Bold});
  return chart;
}

Drawing titled(std::string title, Drawing chart) {
  Drawing whole = titled_chart(std::move(title), chart.width);
  whole.place(std::move(chart), 0, whole.height);
  return whole;
}

double room_for(std::string_view text, double size, Face face) {
  double letters = 0;
  for (const char letter : text) {
    const double width = letter_width(letter);
    letters += face == Face::Code && width > 0 ? 0.61 : width;
  }
  return letters * size * (face == Face::Bold ? 1.15 : 1);
}

}  // namespace warpsight
