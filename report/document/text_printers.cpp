#include <fmt/core.h>

#include "report/document/printers.h"
#include "report/tables/grid_text.h"

namespace warpsight {
namespace {

// Blocks with a blank line between them, but none where `joins` says so of two neighbours.
template <class Printer>
std::string in_turn(const Printer& printer, const std::vector<block::Any>& blocks) {
  std::string out;
  for (std::size_t i = 0; i < blocks.size(); ++i) {
    const std::string text = std::visit(printer, blocks[i].content);
    if (!out.empty() && !text.empty() && !Printer::joins(blocks[i - 1], blocks[i])) out += '\n';
    out += text;
  }
  return out;
}

std::string indented(const block::Code& code, std::string_view indent) {
  std::string out;
  for (const std::string& line : code.lines) out.append(indent).append(printable(line)) += '\n';
  return out;
}

struct TerminalPrinter {
  bool has_colour = false;

  static bool joins(const block::Any& first, const block::Any& second) {
    return std::holds_alternative<block::Title>(first.content) &&
           !std::holds_alternative<block::Table>(second.content);
  }
  static std::string line(const Prose& prose) { return printable(plain_text_of(prose)); }

  std::string operator()(const block::Title& title) const {
    return (has_colour ? "\x1b[1m" + line(title.text) + "\x1b[0m" : line(title.text)) + "\n";
  }
  std::string operator()(const block::Paragraph& paragraph) const {
    return line(paragraph.text) + "\n";
  }
  std::string operator()(const block::Warning& warning) const {
    return printable(fmt::format("Warning: {}. {}", warning.title, warning.message)) + "\n";
  }
  std::string operator()(const block::List& list) const {
    std::string out;
    for (const Prose& item : list.items) out += (out.empty() ? "" : " ") + line(item);
    return out + "\n";
  }
  std::string operator()(const block::Table& table) const {
    return grid_as_text(table.grid, table.widest_text);
  }
  std::string operator()(const block::Code& code) const { return indented(code, "  "); }
  std::string operator()(const block::Charts& /*charts*/) const { return {}; }
  std::string operator()(const block::Fold& fold) const {
    return line(fold.summary) + "\n\n" + in_turn(*this, fold.blocks);
  }
};

struct MarkdownPrinter {
  static bool joins(const block::Any& /*first*/, const block::Any& /*second*/) { return false; }
  static std::string line(const Prose& prose) {
    std::string out;
    for (const Phrase& phrase : prose)
      out += phrase.face == Face::Code ? markdown_code(phrase.text) : markdown_text(phrase.text);
    return out;
  }

  std::string operator()(const block::Title& title) const {
    return title.level == block::Level::Caption ? "**" + line(title.text) + "**\n"
                                                : "### " + line(title.text) + "\n";
  }
  std::string operator()(const block::Paragraph& paragraph) const {
    return line(paragraph.text) + "\n";
  }
  std::string operator()(const block::Warning& warning) const {
    return fmt::format("> **{}.** {}\n", markdown_text(warning.title),
                       markdown_text(warning.message));
  }
  std::string operator()(const block::List& list) const {
    std::string out;
    for (const Prose& item : list.items) out += "- " + line(item) + "\n";
    return out;
  }
  std::string operator()(const block::Table& table) const { return grid_as_markdown(table.grid); }
  std::string operator()(const block::Code& code) const { return indented(code, "    "); }
  std::string operator()(const block::Charts& /*charts*/) const { return {}; }
  std::string operator()(const block::Fold& fold) const {
    return fmt::format("<details{}>\n<summary>{}</summary>\n\n{}\n</details>\n",
                       fold.is_open ? " open" : "", html_of(fold.summary),
                       in_turn(*this, fold.blocks));
  }
};

}  // namespace

std::string document_as_text(const Document& document) {
  return in_turn(TerminalPrinter{document.options().colour}, document.blocks());
}

std::string document_as_markdown(const Document& document) {
  return in_turn(MarkdownPrinter{}, document.blocks());
}

}  // namespace warpsight
