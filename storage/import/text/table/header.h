#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace warpsight::text {

// What the cells of a column look like. That is all there is to go by when blanks were collapsed.
enum class CellType {
  Name,  // Any text. A table has at most one.
  Text,  // A few words.
  Word,
  Choice,
  Fault,   // What nvprof says of a page fault: one word, or "PC 0x4034d6".
  Shapes,  // "[[2, 3], []]", perhaps cut short.
  Rest,    // All that is left of the line.
  Triple,  // "(4096 1 1)"
  // The rest are numbers.
  Count,
  Number,
  Percent,
  Time,
  Bytes,
  Reading,  // A number with any unit, or a level such as "Low (1)".
};

constexpr bool is_numeric(CellType type) {
  return type >= CellType::Count;
}

enum class Presence { Always, Optional };

// A column that a tool is known to print.
struct KnownColumn {
  // In lower case, with only letters, digits and "%": "avg|average". The first is the key.
  std::string titles;
  CellType type = CellType::Text;
  Presence presence = Presence::Always;
  std::string_view choices;  // For a Choice: "PushPop|StartEnd".
};

class Vocabulary {
 public:
  explicit Vocabulary(std::vector<KnownColumn> columns);
  const KnownColumn* find(const std::string& title) const;
  bool has_title_starting(const std::string& start) const;

 private:
  std::vector<KnownColumn> columns_;
  std::map<std::string, std::size_t> by_title_;
};

struct Column {
  std::string key;    // Empty if the column is not known.
  std::string title;  // As printed.
  std::string unit;
  CellType type = CellType::Text;
  Presence presence = Presence::Always;
  std::string_view choices;

  void set_unit(std::string_view name);
};

struct Header {
  static constexpr char kBlanks = ' ';

  std::string prefix;  // What stands in front of the first column.
  char separator = kBlanks;
  std::vector<Column> columns;

  std::optional<std::size_t> index_of(std::string_view key) const;
  bool has(std::string_view key) const { return index_of(key).has_value(); }
  std::size_t known_columns() const;
  // Empty if there is no such column.
  std::string_view unit_of(std::string_view key) const;
};

// The header that `line` is, if it names two known columns or more. They may be set apart by
// blanks, commas, semicolons, tabs or pipes, and stand in any order among unknown ones.
std::optional<Header> read_header(std::string_view line, const Vocabulary& vocabulary);

}  // namespace warpsight::text
