#include <algorithm>
#include <cmath>
#include <numeric>

#include <fmt/core.h>

#include "base/text.h"
#include "report/document/printers.h"
#include "report/tables/grid_text.h"

namespace warpsight {
namespace {

constexpr double kPictureMargin = 22;
constexpr double kCellGap = 18;
constexpr double kBodyLetters = 13;

// The length of the first line of `text`, which ends at a word unless one fills half of it.
std::size_t first_line_length(std::string_view text, const Drawing::Label& style) {
  double taken = 0;
  std::size_t words = 0;
  for (std::size_t end = 0; end < text.size(); ++end) {
    // The later bytes of a character take no room, so a line never ends among them.
    taken += room_for(text.substr(end, 1), style.size, style.face);
    if (end == 0) continue;
    if (taken > style.width) return words > end / 2 ? words : end;
    // A number stays with its unit.
    if (text[end] == '_' || (text[end] == ' ' && !is_digit(text[end - 1]))) words = end + 1;
  }
  return text.size();
}

// Adds `text` under what `part` holds, on as many lines as it takes.
void add_lines(Drawing& part, std::string_view text, Drawing::Label style) {
  const double line = style.size * 1.45;
  const std::string shown = printable(elide(text, 4000));
  for (std::string_view rest = shown; !rest.empty(); rest.remove_prefix(style.text.size())) {
    style.text = rest.substr(0, first_line_length(rest, style));
    style.middle = part.height + line / 2;
    part.labels.push_back(style);
    part.height += line;
  }
}

// As wide as their cells. Where they are too wide together, the widest texts give way.
std::vector<double> column_widths(const Grid& grid, std::size_t rows, double width) {
  constexpr int kNarrowestText = 200;
  std::vector<double> widths;
  for (std::size_t i = 0; i < grid.headings.size(); ++i) {
    double widest = room_for(grid.headings[i].title);
    for (std::size_t row = 0; row < rows; ++row)
      widest = std::max(widest, room_for(format_cell(grid.rows[row][i], grid.headings[i].unit)));
    widths.push_back(std::ceil(std::min(widest + kCellGap, width)));
  }
  for (auto cap = static_cast<int>(width); cap >= kNarrowestText; --cap) {
    if (std::reduce(widths.begin(), widths.end()) <= width) break;
    for (double& each : widths) each = std::min<double>(each, cap);
  }
  return widths;
}

// Adds one column of a table under what `part` holds, and gives the height at which it ends.
double add_column(Drawing& part, const Grid& grid, std::size_t column, std::size_t rows, double x,
                  double width) {
  constexpr double kRow = 22;
  const Heading& heading = grid.headings[column];
  double y = part.height;
  for (std::size_t line = 0; line <= rows; ++line, y += kRow) {
    const Cell cell = line == 0 ? Cell(heading.title) : grid.rows[line - 1][column];
    part.labels.push_back({format_cell(cell, heading.unit), x + 6, y + kRow / 2, width - 12,
                           line == 0 ? Ink::Quiet : ink_of_cell(cell, heading.unit),
                           heading.is_text() ? Align::Left : Align::Right});
    part.boxes.push_back({x, y + kRow - 1, width, 1, Ink::Line});
  }
  return y;
}

// Each block as a drawing of its own.
struct PicturePrinter {
  double width = 0;

  // A picture has one look for a paragraph: that of its first phrase.
  Drawing lines(const Prose& prose, double size, Face face) const {
    Drawing part{width};
    add_lines(part, plain_text_of(prose),
              {.width = width,
               .paint = prose.empty() ? Ink::Text : prose[0].ink,
               .size = size,
               .face = face});
    return part;
  }
  Drawing panel(const std::vector<std::string>& texts, Ink fill, double size, Face face) const {
    Drawing part{width, 8};
    for (const std::string& text : texts)
      add_lines(part, text, {.x = 12, .width = width - 24, .size = size, .face = face});
    part.height += 8;
    part.boxes.push_back({.width = width, .height = part.height, .paint = fill, .radius = 8});
    return part;
  }

  Drawing operator()(const block::Title& title) const {
    Drawing part{width};
    part.place(lines(title.text, title.level == block::Level::Page ? 20 : 14, Face::Bold), 0, 10);
    return part;
  }
  Drawing operator()(const block::Paragraph& paragraph) const {
    return lines(paragraph.text, kBodyLetters, Face::Plain);
  }
  Drawing operator()(const block::Warning& warning) const {
    return panel({warning.title + ". " + warning.message}, Ink::Warning, kBodyLetters, Face::Plain);
  }
  Drawing operator()(const block::List& list) const {
    Drawing part{width};
    for (const Prose& item : list.items) {
      part.boxes.push_back({.x = 3, .y = part.height + 8, .width = 4, .height = 4, .radius = 2});
      add_lines(part, plain_text_of(item), {.x = 16, .width = width - 16, .size = kBodyLetters});
    }
    return part;
  }
  Drawing operator()(const block::Table& table) const {
    constexpr std::size_t kMostRows = 100;
    const Grid& grid = table.grid;
    const std::size_t rows = std::min(grid.rows.size(), kMostRows);
    const std::vector<double> widths = column_widths(grid, rows, width);
    Drawing part{width};
    double x = 0;
    double bottom = 0;
    for (std::size_t i = 0; i < widths.size(); x += widths[i++]) {
      // A table that is too wide goes on below, with its first column again.
      if (x + widths[i] > width) {
        part.height = bottom + 8;
        x = widths[0];
        add_column(part, grid, 0, rows, 0, x);
      }
      bottom = add_column(part, grid, i, rows, x, widths[i]);
    }
    part.height = bottom;
    if (rows < grid.rows.size())
      add_lines(part, fmt::format("The first {} of {} rows.", rows, grid.rows.size()),
                {.width = width, .paint = Ink::Quiet});
    return part;
  }
  Drawing operator()(const block::Code& code) const {
    return panel(code.lines, Ink::Panel, 12, Face::Code);
  }
  Drawing operator()(const block::Charts& charts) const {
    Drawing part{width};
    double x = 0;
    for (const Drawing& drawing : charts.drawings) {
      part.place(drawing, x, 4);
      x += drawing.width + kChartGap;
    }
    return part;
  }
  Drawing operator()(const block::Fold& /*fold*/) const { return {}; }
};

}  // namespace

Drawing document_as_drawing(const Document& document) {
  constexpr double kTallest =
      12'000;  // Cairo draws up to 32,767 pixels, and a PNG has two for each.
  const PicturePrinter printer{document.width()};
  Drawing picture{document.width() + 2 * kPictureMargin};
  for (const block::Any& any : document.blocks()) {
    Drawing part = std::visit(printer, any.content);
    const bool is_last = picture.height + part.height > kTallest;
    if (is_last)
      part = printer.lines({{"The rest does not fit in a picture. An .html report has it all.",
                             Face::Plain, Ink::Quiet}},
                           kBodyLetters, Face::Plain);
    if (!part.empty()) picture.place(std::move(part), kPictureMargin, picture.height + 9);
    if (is_last) break;
  }
  picture.height += kPictureMargin;
  return picture;
}

}  // namespace warpsight
