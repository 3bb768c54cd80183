#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "report/charts/drawing.h"
#include "report/document/report_options.h"
#include "report/tables/columns.h"

// A page for people, written once and printed as text, Markdown, HTML or PNG. It holds plain text,
// which each printer escapes.
namespace warpsight {

struct Phrase {
  std::string text;
  Face face = Face::Plain;  // Names from a profile are Code.
  Ink ink = Ink::Text;
};
using Prose = std::vector<Phrase>;

namespace block {

enum class Level : std::uint8_t { Page, Section, Caption };

struct Title {
  Prose text;
  Level level = Level::Section;
};
struct Paragraph {
  Prose text;
};
struct Warning {
  std::string title;
  std::string message;
};
// A terminal runs the items together, so each is a sentence.
struct List {
  std::vector<Prose> items;
};
struct Table {
  Grid grid;
  std::size_t widest_text = 0;  // In a terminal.
};
struct Code {
  std::vector<std::string> lines;
};
// Side by side.
struct Charts {
  std::vector<Drawing> drawings;
};
struct Any;
// What a reader opens for more. A picture leaves it out.
struct Fold {
  Prose summary;
  std::vector<Any> blocks;
  bool is_open = false;
};
struct Any {
  std::variant<Title, Paragraph, Warning, List, Table, Code, Charts, Fold> content;
};

}  // namespace block

inline constexpr double kChartGap = 36;

class Document {
 public:
  using Chart = std::function<Drawing(double width)>;

  explicit Document(ReportOptions options) : options_(std::move(options)) {}

  const ReportOptions& options() const { return options_; }
  const std::vector<block::Any>& blocks() const { return blocks_; }
  // Of charts and pictures, in pixels.
  double width() const { return options_.format == OutputFormat::Png ? 916 : 1100; }

  void add(block::Any any) { blocks_.push_back(std::move(any)); }
  void heading(std::string_view text, block::Level level = block::Level::Section);
  // Empty text adds nothing.
  void paragraph(std::string_view text, Ink ink = Ink::Text);
  void table(Grid grid, std::size_t widest_text = 60);
  void code(std::string_view lines);
  // Those that are not empty share the width. None is drawn for a format that has no charts.
  void charts(std::vector<Chart> row);

 private:
  ReportOptions options_;
  std::vector<block::Any> blocks_;
};

// Makes a page's document for any format. It holds on to what it needs, and runs on any thread.
using DocumentSource = std::function<Document(const ReportOptions&)>;

// In the format of the document's options: Markdown, HTML, PNG, or else text.
std::string printed(const Document& document);

}  // namespace warpsight
