#include "app/workflow/output_kind.h"

#include <algorithm>
#include <cerrno>
#include <fstream>

#include "app/workflow/replace_file.h"
#include "storage/export/chrome_json.h"
#include "storage/import/input.h"
#include "storage/model/text.h"

namespace warpsight {
namespace {

namespace fs = std::filesystem;

std::string_view first_line(std::string_view text) {
  return text.substr(0, text.find('\n'));
}

bool is_png(std::string_view text) {
  return text.starts_with("\x89PNG\r\n\x1a\n");
}

bool is_svg(std::string_view text) {
  if (text.starts_with("<?xml")) text = trim(text.substr(text.find('>') + 1));
  return text.starts_with("<svg");
}

// Our headings are keys, or a query's expressions. Those of profilers begin with a capital.
bool is_csv_table(std::string_view text) {
  const std::string_view headings = first_line(text);
  const auto fields = [](std::string_view line) {
    bool is_quoted = false;
    return std::ranges::count_if(line, [&](char c) {
      is_quoted = is_quoted != (c == '"');
      return c == ',' && !is_quoted;
    });
  };
  const std::size_t start = headings.find_first_not_of('"');
  if (start == std::string_view::npos || headings[start] < 'a' || headings[start] > 'z' ||
      headings.size() == text.size())
    return false;
  const std::string_view row = first_line(text.substr(headings.size() + 1));
  if (fields(headings) == 0) return !contains(headings, " ") && fields(row) == 0;
  const bool goes_on = std::ranges::count(row, '"') % 2 == 1;
  return !contains(headings.substr(0, headings.find_first_of(",(")), " ") &&
         (text.size() == headings.size() + 1 || goes_on || fields(row) == fields(headings));
}

bool is_markdown_table(std::string_view text) {
  return contains(text, "|\n| ---") && text.starts_with('|') &&
         std::ranges::adjacent_find(text, [](char a, char b) { return a == '\n' && b != '|'; }) ==
             text.end();
}

bool is_torch_table(std::string_view text) {
  const std::string_view rule = first_line(text);
  return rule.starts_with("---") && rule.size() < text.size() &&
         trim(text.substr(rule.size())).starts_with("Name ");
}

bool holds(const fs::path& path, const OutputKind& kind) {
  constexpr std::size_t kMostRead = std::size_t{64} << 20;
  Progress unwatched;
  Input input(path.string(), file_source(path), unwatched);
  std::string text;
  // An exported trace shows at its list of events, which can follow megabytes of metadata.
  for (std::size_t wanted = Input::kHeadSize; wanted <= kMostRead; wanted *= 4) {
    const std::size_t had = text.size();
    text.resize(wanted);
    text.resize(had + input.read(std::span(text).subspan(had)));
    if (text.size() < wanted || contains(text, "\"traceEvents\":[\n")) break;
  }
  return kind.recognises(text);
}

}  // namespace

const OutputKind kExportedTrace = {"a trace that Warpsight exported", is_exported_trace};
const OutputKind kPngPicture = {"a PNG picture", is_png};
const OutputKind kSvgPicture = {"an SVG drawing", is_svg};
const OutputKind kCsvTable = {"a table exported as CSV", is_csv_table};
const OutputKind kMarkdownTable = {"a table exported as Markdown", is_markdown_table};
const OutputKind kTorchTable = {"a table in PyTorch's layout", is_torch_table};

void refuse_replacing_another_kind(const fs::path& path, const OutputKind& kind) {
  std::error_code missing;
  if (!fs::is_regular_file(path, missing) || fs::is_empty(path, missing)) return;
  try {
    if (holds(path, kind)) return;
  } catch (const Error& error) {
    throw Error(path.string() + ": it exists and cannot be read (" + error.what() +
                "); choose another name");
  }
  throw Error(path.string() + ": it exists and is not " + std::string(kind.name) +
              "; choose another name");
}

void save_output(const fs::path& path, const OutputKind& kind, std::string_view bytes) {
  refuse_replacing_another_kind(path, kind);
  replace_file(path, [bytes](const fs::path& draft) {
    std::ofstream file(draft, std::ios::binary);
    file << bytes;
    file.close();
    if (!file) throw Error(std::generic_category().message(errno));
  });
}

}  // namespace warpsight
