#include "app/engine/output_kind.h"

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <utility>
#include <vector>

#include "base/replace_file.h"
#include "base/text.h"
#include "storage/export/chrome_json.h"
#include "storage/import/core/input.h"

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

// The number of fields in each line of CSV.
std::vector<std::size_t> field_counts(std::string_view text) {
  std::vector<std::size_t> counts;
  std::size_t fields = 1;
  bool is_quoted = false;
  for (const char c : text) {
    is_quoted = is_quoted != (c == '"');
    if (!is_quoted && c == ',') ++fields;
    if (!is_quoted && c == '\n') counts.push_back(std::exchange(fields, 1));
  }
  return counts;
}

// Our first heading is a key or a query's expression, and those of profilers have capitals. Any
// text is a table of one column, so such a one must hold nothing but names or numbers.
bool is_csv_table(std::string_view text) {
  constexpr std::string_view kKeyLetters = "abcdefghijklmnopqrstuvwxyz_0123456789";
  const std::vector<std::size_t> counts = field_counts(text);
  const std::size_t key_end = text.find_first_not_of(kKeyLetters);
  if (counts.empty() || key_end == 0 || !contains(",(\n", text.substr(key_end, 1)) ||
      std::ranges::count(counts, counts[0]) != std::ssize(counts))
    return false;
  return counts[0] > 1 || first_line(text) == "name" ||
         (counts.size() > 1 &&
          text.find_first_not_of("0123456789.e+-\n", text.find('\n')) == std::string_view::npos);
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
