#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "report/charts/palette.h"

// A chart as shapes, so that the window, HTML and PNG show the same one. Sizes are pixels.
namespace warpsight {

// A colour that follows the theme.
enum class Ink : std::uint8_t {
  Text,
  Quiet,
  Line,
  Panel,
  Raised,
  Selection,
  Warning,
  Faster,
  Slower,
  Host
};
inline constexpr std::size_t kInkCount = 10;

using Paint = std::variant<Ink, Colour>;
Colour colour_in(const Palette& palette, Paint paint);

enum class Align : std::uint8_t { Left, Centre, Right };
enum class Face : std::uint8_t { Plain, Bold, Code };

struct Drawing {
  struct Point {
    double x = 0;
    double y = 0;
  };
  // With no opacity, a box is only something to point at.
  struct Box {
    double x = 0;
    double y = 0;
    double width = 0;
    double height = 0;
    Paint paint = Ink::Quiet;
    double opacity = 1;
    std::string tip;
    std::optional<std::size_t> id;  // What a click chooses. Each chart says what its ids count.
    double radius = 0;
  };
  // A line through the points or, with no width, the area that they enclose.
  struct Path {
    std::vector<Point> points;
    Paint paint = Ink::Quiet;
    double opacity = 1;
    double width = 0;
  };
  // One line of plain text. The painter shortens it at a word to fit its width.
  struct Label {
    std::string text;
    double x = 0;
    double middle = 0;
    double width = 0;
    Paint paint = Ink::Text;
    Align align = Align::Left;
    double size = 12;
    Face face = Face::Plain;
    bool is_measured = false;  // The text is known to be exactly as wide as the label.

    double baseline() const { return middle + size * kBaselineDrop; }
    // Where text of this length begins.
    double start(double length) const;
  };
  static constexpr double kBaselineDrop = 0.35;

  double width = 0;
  double height = 0;
  // Painted in this order.
  std::vector<Box> boxes;
  std::vector<Path> paths;
  std::vector<Label> labels;
  double reach = 0;  // How far from a box with an id a click still counts.

  bool empty() const { return labels.empty() && boxes.empty(); }
  // Grows to hold `part`.
  void place(Drawing part, double x, double y);
  // The nearest box with an id, within reach, and of equals the topmost. May be null.
  const Box* box_near(Point point) const;
  // The first box that has this id, or null.
  const Box* box_with(std::size_t id) const;
};

inline constexpr double kChartTitleHeight = 26;
// Only the title, for a chart to be drawn under.
Drawing titled_chart(std::string title, double width);
Drawing titled(std::string title, Drawing chart);

// Charts are laid out with no font at hand, so they leave the room that a wide one would need.
double room_for(std::string_view text, double size = 12, Face face = Face::Plain);

}  // namespace warpsight
