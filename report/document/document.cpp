#include "report/document/document.h"

#include <algorithm>

#include "report/charts/pictures.h"
#include "report/document/printers.h"

namespace warpsight {

void Document::heading(std::string_view text, block::Level level) {
  add({block::Title{{{std::string(text)}}, level}});
}

void Document::paragraph(std::string_view text, Ink ink) {
  if (!text.empty()) add({block::Paragraph{{{std::string(text), Face::Plain, ink}}}});
}

void Document::table(Grid grid, std::size_t widest_text) {
  add({block::Table{std::move(grid), widest_text}});
}

void Document::code(std::string_view lines) {
  block::Code listing;
  while (!lines.empty()) {
    const std::size_t end = std::min(lines.find('\n'), lines.size());
    listing.lines.emplace_back(lines.substr(0, end));
    lines.remove_prefix(std::min(end + 1, lines.size()));
  }
  add({std::move(listing)});
}

void Document::charts(std::vector<Chart> row) {
  if (!options_.has_charts()) return;
  if (row.size() > 1)
    std::erase_if(row, [this](const Chart& chart) { return chart(width()).empty(); });
  block::Charts drawn;
  for (const Chart& chart : row)
    drawn.drawings.push_back(
        chart((width() + kChartGap) / static_cast<double>(row.size()) - kChartGap));
  if (!row.empty() && !drawn.drawings[0].empty()) add({std::move(drawn)});
}

std::string plain_text_of(const Prose& prose) {
  std::string text;
  for (const Phrase& phrase : prose) text += phrase.text;
  return text;
}

Ink ink_of_cell(const Cell& cell, Unit unit) {
  const auto* change = unit == Unit::Change ? std::get_if<std::int64_t>(&cell) : nullptr;
  return change == nullptr || *change == 0 ? Ink::Text : *change < 0 ? Ink::Faster : Ink::Slower;
}

std::string printed(const Document& document) {
  switch (document.options().format) {
    case OutputFormat::Markdown:
      return document_as_markdown(document);
    case OutputFormat::Html:
      return document_as_html(document);
    case OutputFormat::Png:
      return png_of(document_as_drawing(document));
    default:
      return document_as_text(document);
  }
}

}  // namespace warpsight
