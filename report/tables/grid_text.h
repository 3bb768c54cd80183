#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "report/tables/columns.h"

// Prints tables. Whatever a profile calls its events, they stay text in each format.
namespace warpsight {

// Aligned for a terminal. Text is cut to `widest_text` characters.
std::string grid_as_text(const Grid& grid, std::size_t widest_text);
std::string grid_as_markdown(const Grid& grid);
// With the columns' keys and exact values.
std::string grid_as_csv(const Grid& grid);

// `text` with its control characters made visible, so that it cannot steer a terminal.
std::string printable(std::string_view text);
// `text` as a Markdown code span, in which links, tags and mentions do nothing.
std::string markdown_code(std::string_view text);
// `text` as Markdown prose.
std::string markdown_text(std::string_view text);

std::size_t display_width(std::string_view text);
// `text` cut to `width` characters, with `ellipsis` at the end if it was longer.
std::string elide(std::string_view text, std::size_t width, std::string_view ellipsis = "…");

}  // namespace warpsight
