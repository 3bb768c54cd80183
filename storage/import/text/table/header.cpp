#include "storage/import/text/table/header.h"

#include <algorithm>

#include "base/text.h"
#include "storage/import/text/scan/wrapper.h"
#include "storage/import/text/table/delimited.h"
#include "storage/import/text/values/numbers.h"
#include "storage/import/text/values/words.h"

namespace warpsight::text {
namespace {

constexpr std::size_t kLongestPrefix = 300;
constexpr std::size_t kLongestSpacedHeader = 4000;
constexpr std::size_t kMostWordsInTitle = 5;
constexpr std::size_t kTitlesOfNoLogLine = 5;

Column column_titled(std::string_view title, const Vocabulary& vocabulary) {
  Column column{.title = std::string(title)};
  std::string_view unit;
  const std::size_t bracket = title.find_last_of("([");
  if (bracket != std::string_view::npos && (title.ends_with(')') || title.ends_with(']'))) {
    unit = strip(title.substr(bracket), " ()[]");
    title = title.substr(0, bracket);
  }
  const KnownColumn* known = unit == "%" ? vocabulary.find(title_key(title) + "%") : nullptr;
  if (!known) known = vocabulary.find(title_key(title));
  if (known) {
    column.key = known->titles.substr(0, known->titles.find('|'));
    column.type = known->type;
    column.presence = known->presence;
    column.choices = known->choices;
  }
  column.set_unit(unit);
  return column;
}

// Whether a title can start at `at`. A prefix may touch it, as in "[0]Name".
bool is_title_start(std::string_view line, std::size_t at, const Vocabulary& vocabulary) {
  if (at > 0 && !is_blank(line[at - 1]) && !contains(":]>|)#-+", line.substr(at - 1, 1)))
    return false;
  if (line[at] == '"' || line.substr(at).starts_with("# of")) return true;
  std::size_t end = at;
  while (end < line.size() && is_letter(line[end])) ++end;
  return end > at && vocabulary.has_title_starting(to_lower(line.substr(at, end - at)));
}

// The known column with the most words that `words` has at `first`, and the number of its words.
std::pair<Column, std::size_t> longest_title(const std::vector<std::string_view>& words,
                                             std::size_t first, const Vocabulary& vocabulary) {
  for (std::size_t count = std::min(kMostWordsInTitle, words.size() - first); count > 0; --count) {
    const std::string_view last = words[first + count - 1];
    const std::string_view title = spanning(words[first], last);
    if (title_key(last).empty() || contains(title, "  ")) continue;
    Column column = column_titled(title, vocabulary);
    if (!column.key.empty()) return {std::move(column), count};
  }
  return {{}, 0};
}

Header spaced_columns(std::string_view text, const Vocabulary& vocabulary) {
  const std::vector<std::string_view> words = split_words(text);
  Header header;
  for (std::size_t at = 0; at < words.size();) {
    auto [column, count] = longest_title(words, at, vocabulary);
    if (count > 0) {
      header.columns.push_back(std::move(column));
    } else if (header.columns.size() < 2) {
      return {};  // Still within the prefix.
    } else if (header.columns.back().key.empty() && !is_blank(*(words[at].data() - 2))) {
      header.columns.back().title += " " + std::string(words[at]);
    } else {
      header.columns.push_back({.title = std::string(words[at])});
    }
    at += std::max<std::size_t>(count, 1);
  }
  // Unknown words at the end may be a remark that no row has a cell for.
  if (!header.columns.empty() && header.columns.back().key.empty()) {
    const bool follows_number = is_numeric(header.columns[header.columns.size() - 2].type);
    header.columns.back().type = follows_number ? CellType::Rest : CellType::Word;
    header.columns.back().presence = Presence::Optional;
  }
  return header;
}

Header spaced_header(std::string_view line, const Vocabulary& vocabulary) {
  if (line.size() > kLongestSpacedHeader) return {};
  for (std::size_t at = 0; at < std::min(line.size(), kLongestPrefix); ++at) {
    if (!is_title_start(line, at, vocabulary)) continue;
    Header header = spaced_columns(line.substr(at), vocabulary);
    if (header.known_columns() < 2) continue;
    header.prefix = line.substr(0, at);
    return header;
  }
  return {};
}

// Where the header starts. A prefix hides the first title, in the cell before the first known one.
std::size_t delimited_start(std::string_view line, char separator, const Vocabulary& vocabulary) {
  for (std::size_t at = 0; at < std::min(line.size(), kLongestPrefix); ++at) {
    const bool starts_cell = at == 0 || line[at - 1] == separator;
    if (!starts_cell && !is_title_start(line, at, vocabulary)) continue;
    const std::string_view cell = line.substr(at, line.substr(at, kLongestPrefix).find(separator));
    const std::string_view title = strip(cell, separator == '|' ? " \t*`" : " \t\"");
    if (title.empty() || !is_title_start(title, 0, vocabulary)) continue;
    if (column_titled(title, vocabulary).key.empty()) continue;
    if (!starts_cell) return at;
    // A first column with an empty title.
    const std::string untitled = std::string("\"\"") + separator;
    if (line.substr(0, at).ends_with(untitled)) return at - untitled.size();
    // Line numbers, as `cat -n` prints them.
    if (separator == '\t' && parse_integer(trim(line.substr(0, at)))) return at - 1;
    // The pipe that opens a box or a Markdown row is no separator.
    return separator == '|' && at > 0 ? line.find('|') + 1 : 0;
  }
  return 0;
}

Header delimited_header(std::string_view line, char separator, const Vocabulary& vocabulary) {
  if (line.find(separator) == std::string_view::npos) return {};
  const std::size_t start = delimited_start(line, separator, vocabulary);
  Header header{.prefix = std::string(line.substr(0, start)), .separator = separator};
  for (const std::string& title : split_delimited(line.substr(start), separator).cells) {
    header.columns.push_back(column_titled(title, vocabulary));
  }
  return header;
}

}  // namespace

Vocabulary::Vocabulary(std::vector<KnownColumn> columns) : columns_(std::move(columns)) {
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    for (const std::string_view title : split_at(columns_[i].titles, '|'))
      by_title_.emplace(title, i);
  }
}

const KnownColumn* Vocabulary::find(const std::string& title) const {
  const auto found = by_title_.find(title);
  return found == by_title_.end() ? nullptr : &columns_[found->second];
}

bool Vocabulary::has_title_starting(const std::string& start) const {
  const auto next = by_title_.lower_bound(start);
  return next != by_title_.end() && next->first.starts_with(start);
}

void Column::set_unit(std::string_view name) {
  unit = name;
  // Only its unit tells a "Time" that is a share from the time itself.
  if (type == CellType::Time && unit == "%") {
    type = CellType::Percent;
    key += "%";
  }
}

std::optional<std::size_t> Header::index_of(std::string_view key) const {
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (columns[i].key == key) return i;
  }
  return std::nullopt;
}

std::size_t Header::known_columns() const {
  return static_cast<std::size_t>(
      std::ranges::count_if(columns, [](const Column& column) { return !column.key.empty(); }));
}

std::string_view Header::unit_of(std::string_view key) const {
  const auto index = index_of(key);
  return index ? std::string_view(columns[*index].unit) : std::string_view();
}

std::optional<Header> read_header(std::string_view line, const Vocabulary& vocabulary) {
  line = without_closing_pipes(line);
  // Most log lines that mention titles also end in a figure. So may a header, in a remark.
  if (split_quantity(line.substr(line.find_last_of(" \t,;=") + 1))) {
    Header header = contains(line, "  ") ? spaced_header(line, vocabulary) : Header();
    const std::size_t known = header.known_columns();
    if (known < kTitlesOfNoLogLine || known + 1 < header.columns.size()) return std::nullopt;
    return header;
  }
  Header best;
  for (const char separator : {',', ';', '\t', '|'}) {
    Header header = delimited_header(line, separator, vocabulary);
    if (header.known_columns() > best.known_columns()) best = std::move(header);
  }
  // Blanks around a separator must not make it a spaced header.
  if (best.known_columns() < 2 || best.separator == '\t') {
    Header header = spaced_header(line, vocabulary);
    if (header.known_columns() > best.known_columns()) best = std::move(header);
  }
  if (best.known_columns() < 2) return std::nullopt;
  return best;
}

}  // namespace warpsight::text
