#pragma once

#include <cstdint>
#include <string>
#include <vector>

// A chart as shapes, so that the window, HTML and PNG show the same one. Sizes are pixels.
namespace warpsight {

// What a colour means. Each painter has its own colours.
enum class Ink : std::uint8_t { Text, Quiet, Line, Panel, Warning, Faster, Slower, Gpu, Host };
inline constexpr std::size_t kInkCount = 9;

enum class Align : std::uint8_t { Left, Centre, Right };

struct Drawing {
  struct Box {
    double x = 0;
    double y = 0;
    double width = 0;
    double height = 0;
    Ink ink = Ink::Quiet;
    double opacity = 1;
    std::string tip;
  };
  // An S-shaped ribbon from a stretch at `top` to one at `bottom`.
  struct Band {
    double top = 0;
    double bottom = 0;
    double top_left = 0;
    double top_right = 0;
    double bottom_left = 0;
    double bottom_right = 0;
    Ink ink = Ink::Quiet;
    double opacity = 1;
  };
  // One line of plain text, cut with "…" in the middle to fit its width.
  struct Label {
    std::string text;
    double x = 0;
    double middle = 0;
    double width = 0;
    Ink ink = Ink::Text;
    Align align = Align::Left;
    double size = 12;
    bool is_bold = false;
  };

  double width = 0;
  double height = 0;
  // Painted in this order.
  std::vector<Box> boxes;
  std::vector<Band> bands;
  std::vector<Label> labels;

  bool empty() const { return labels.empty(); }
  // Grows to hold `part`.
  void place(Drawing part, double x, double y);
};

inline constexpr double kChartTitleHeight = 26;
Drawing titled_chart(std::string title, double width);

// About how wide a letter is, as a share of the font's size.
inline constexpr double kLetterWidth = 0.58;

}  // namespace warpsight
