#include "report/tables/grid_text.h"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "base/text.h"

namespace warpsight {
namespace {

// The blanks, controls and invisible marks of Unicode.
bool is_invisible(char32_t c) {
  constexpr std::pair<char32_t, char32_t> kRanges[] = {
      {0, 0x20},        {0x7F, 0xA0},      {0xAD, 0xAD},     {0x34F, 0x34F},   {0x61C, 0x61C},
      {0x115F, 0x1160}, {0x1680, 0x1680},  {0x180B, 0x180F}, {0x2000, 0x200F}, {0x2028, 0x202F},
      {0x205F, 0x206F}, {0x3000, 0x3000},  {0x3164, 0x3164}, {0xFE00, 0xFE0F}, {0xFEFF, 0xFEFF},
      {0xFFF0, 0xFFFD}, {0xE0000, 0xE0FFF}};
  return std::ranges::any_of(
      kRanges, [c](const auto& range) { return c >= range.first && c <= range.second; });
}

// A spreadsheet would run such text. Some trim a cell first, or take the full-width signs too.
bool begins_like_formula(std::string_view text) {
  if (text.starts_with('\t') || text.starts_with('\r')) return true;
  while (!text.empty()) {
    const char32_t c = take_character(text);
    if (!is_invisible(c))
      return std::u32string_view(U"=+-@＝＋－＠").find(c) != std::u32string_view::npos;
  }
  return false;
}

std::string csv_field(const Cell& cell) {
  if (std::holds_alternative<std::monostate>(cell)) return {};
  const auto* text = std::get_if<std::string>(&cell);
  if (text == nullptr) return format_cell(cell, Unit::Number);
  std::string field = begins_like_formula(*text) ? "'" : "";
  for (const char c : *text) field.append(c == '"' ? 2 : 1, c);
  return field.find_first_of(",;\"\r\n\t") == std::string::npos ? field : '"' + field + '"';
}

}  // namespace

std::size_t display_width(std::string_view text) {
  return static_cast<std::size_t>(std::ranges::count_if(text, begins_character));
}

std::string elide(std::string_view text, std::size_t width, std::string_view ellipsis) {
  if (display_width(text) <= width) return std::string(text);
  std::size_t end = 0;
  for (std::size_t kept = display_width(ellipsis); kept < width; ++kept) {
    do {
      ++end;
    } while (!begins_character(text[end]));
  }
  return std::string(text.substr(0, end)).append(ellipsis);
}

std::string printable(std::string_view text) {
  const std::string valid = valid_utf8(text);
  std::string out;
  for (std::size_t i = 0; i < valid.size(); ++i) {
    const auto byte = static_cast<unsigned char>(valid[i]);
    if (byte == 0xC2 && static_cast<unsigned char>(valid[i + 1]) < 0xA0) {
      out += fmt::format("\\x{:02x}", static_cast<unsigned char>(valid[++i]));
    } else if (byte < 0x20 || byte == 0x7F) {
      out += byte == '\n' ? "\\n" : fmt::format("\\x{:02x}", byte);
    } else {
      out += valid[i];
    }
  }
  return out;
}

std::string markdown_code(std::string_view text) {
  std::string body;
  std::size_t run = 0;
  std::size_t longest_run = 0;
  for (const char c : printable(text)) {
    run = c == '`' ? run + 1 : 0;
    longest_run = std::max(longest_run, run);
    // A pipe would end a table's cell even inside code, and a backslash before it would undo the
    // escape.
    if (c == '|') body += body.ends_with('\\') ? " \\" : "\\";
    body += c;
  }
  if (body.empty()) return body;
  return fmt::format("{0}{1}{2}{1}{0}", std::string(longest_run + 1, '`'),
                     longest_run > 0 ? " " : "", body);
}

std::string markdown_text(std::string_view text) {
  std::string out;
  for (const char c : printable(text)) {
    if (contains("\\`*_[]<>|&~$#@!", {&c, 1})) out += '\\';
    out += c;
  }
  return out;
}

std::string grid_as_text(const Grid& grid, std::size_t widest_text) {
  std::vector<std::vector<std::string>> lines(1);
  std::vector<std::size_t> widths;
  for (const Heading& heading : grid.headings) {
    lines[0].push_back(printable(heading.title));
    widths.push_back(display_width(lines[0].back()));
  }
  for (const std::vector<Cell>& row : grid.rows) {
    std::vector<std::string>& line = lines.emplace_back();
    for (std::size_t i = 0; i < row.size(); ++i) {
      line.push_back(elide(printable(format_cell(row[i], grid.headings[i].unit)), widest_text));
      widths[i] = std::max(widths[i], display_width(line.back()));
    }
  }
  std::string out;
  for (const std::vector<std::string>& line : lines) {
    for (std::size_t i = 0; i < line.size(); ++i) {
      const std::string padding(widths[i] - display_width(line[i]), ' ');
      out.append(i == 0 ? "" : "  ")
          .append(grid.headings[i].is_text() ? line[i] + padding : padding + line[i]);
    }
    out.erase(out.find_last_not_of(' ') + 1) += '\n';
  }
  return out;
}

std::string grid_as_markdown(const Grid& grid) {
  constexpr std::size_t kWidestName = 100;
  std::string out = "|";
  std::string rule = "|";
  for (const Heading& heading : grid.headings) {
    out += " " + markdown_text(heading.title) + " |";
    rule += heading.is_text() ? " --- |" : " ---: |";
  }
  out += "\n" + rule + "\n";
  for (const std::vector<Cell>& row : grid.rows) {
    out += '|';
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::string text = format_cell(row[i], grid.headings[i].unit);
      const bool is_name =
          grid.headings[i].unit == Unit::Name && std::holds_alternative<std::string>(row[i]);
      out += " " + (is_name ? markdown_code(elide(text, kWidestName)) : markdown_text(text)) + " |";
    }
    out += '\n';
  }
  return out;
}

std::string grid_as_csv(const Grid& grid) {
  std::string out;
  const auto add_line = [&out](const std::vector<Cell>& cells) {
    for (std::size_t i = 0; i < cells.size(); ++i)
      out.append(i == 0 ? "" : ",").append(csv_field(cells[i]));
    out += '\n';
  };
  std::vector<Cell> keys;
  keys.reserve(grid.headings.size());
  for (const Heading& heading : grid.headings) keys.emplace_back(heading.key);
  add_line(keys);
  for (const std::vector<Cell>& row : grid.rows) add_line(row);
  return out;
}

}  // namespace warpsight
