#include <algorithm>
#include <array>
#include <numeric>

#include <fmt/core.h>

#include "report/document/printers.h"
#include "report/tables/grid_text.h"
#include "storage/model/ids.h"

namespace warpsight {
namespace {

constexpr double kPictureMargin = 22;
constexpr double kCellGap = 18;
constexpr double kBodyLetters = 13;

// The length of the first line of `text`: up to a space, unless one word fills the line.
std::size_t first_line_length(std::string_view text, const Drawing::Label& style) {
  double taken = 0;
  for (std::size_t end = 0; end < text.size(); ++end) {
    // The later bytes of a character take no room, so a line never ends among them.
    taken += room_for(text.substr(end, 1), style.size, style.face);
    if (taken <= style.width || end == 0) continue;
    const std::size_t space = text.rfind(' ', end);
    return space == std::string_view::npos || space < end / 2 ? end : space + 1;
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

// As wide as their cells. Where they are too wide together, the widest give way.
std::vector<double> column_widths(const Grid& grid, std::size_t rows, double width) {
  std::vector<double> widths;
  for (std::size_t i = 0; i < grid.headings.size(); ++i) {
    double widest = room_for(grid.headings[i].title);
    for (std::size_t row = 0; row < rows; ++row)
      widest = std::max(widest, room_for(format_cell(grid.rows[row][i], grid.headings[i].unit)));
    widths.push_back(std::min(widest + kCellGap, width));
  }
  // No number needs more than this, so figures stay whole; columns that still do not fit are left
  // out.
  constexpr double kNarrowest = 96;
  for (int cap = static_cast<int>(width);
       cap > kNarrowest && std::reduce(widths.begin(), widths.end()) > width; --cap) {
    for (double& each : widths) each = std::min<double>(each, cap);
  }
  while (std::reduce(widths.begin(), widths.end()) > width) widths.pop_back();
  return widths;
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
    constexpr double kRow = 22;
    const Grid& grid = table.grid;
    const std::size_t rows = std::min(grid.rows.size(), kMostRows);
    const std::vector<double> widths = column_widths(grid, rows, width);
    Drawing part{width};
    for (std::size_t line = 0; line <= rows; ++line) {
      double x = 0;
      for (std::size_t i = 0; i < widths.size(); x += widths[i++]) {
        const Heading& heading = grid.headings[i];
        const Cell* cell = line == 0 ? nullptr : &grid.rows[line - 1][i];
        part.labels.push_back({cell == nullptr ? heading.title : format_cell(*cell, heading.unit),
                               x + 6, part.height + kRow / 2, widths[i] - 12,
                               cell == nullptr ? Ink::Quiet : ink_of_cell(*cell, heading.unit),
                               heading.is_text() ? Align::Left : Align::Right});
      }
      part.height += kRow;
      part.boxes.push_back({0, part.height - 1, x, 1, Ink::Line});
    }
    if (rows < grid.rows.size() || widths.size() < grid.headings.size()) {
      add_lines(part,
                fmt::format("{} of {} rows and {} of {} columns fit in a picture.", rows,
                            grid.rows.size(), widths.size(), grid.headings.size()),
                {.width = width, .paint = Ink::Quiet});
    }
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
