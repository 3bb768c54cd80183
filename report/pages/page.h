#pragma once

#include <string>
#include <string_view>

#include "report/pages/reports.h"
#include "report/tables/grid_text.h"

namespace warpsight {

// A report for people, written once for both a terminal and Markdown.
class Page {
 public:
  explicit Page(const ReportOptions& options) : options_(options) {}

  void heading(std::string_view text) {
    if (is_markdown()) return block("### " + markdown_text(text) + "\n");
    block(options_.colour ? "\x1b[1m" + printable(text) + "\x1b[0m\n" : printable(text) + "\n");
    joins_next_ = true;
  }
  void paragraph(std::string_view text) {
    block((is_markdown() ? markdown_text(text) : printable(text)) + "\n");
  }
  void table(const Grid& grid, std::size_t widest_text = 60) {
    joins_next_ = false;
    block(is_markdown() ? grid_as_markdown(grid) : grid_as_text(grid, widest_text));
  }
  // Lines that are already printable, each ending in a line feed. Indenting makes them code.
  void code(std::string_view lines) {
    std::string indented;
    for (const char c : lines) {
      if (indented.empty() || indented.back() == '\n') indented += is_markdown() ? "    " : "  ";
      indented += c;
    }
    block(indented);
  }
  const std::string& text() const { return text_; }

 private:
  bool is_markdown() const { return options_.format == OutputFormat::Markdown; }
  void block(const std::string& block) {
    if (!text_.empty() && !joins_next_) text_ += '\n';
    text_ += block;
    joins_next_ = false;
  }

  const ReportOptions& options_;
  std::string text_;
  bool joins_next_ = false;
};

}  // namespace warpsight
