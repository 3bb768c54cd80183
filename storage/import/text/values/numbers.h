#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "base/error.h"

namespace warpsight::text {

// A value that cannot be read. It costs its row, which is reported with this reason.
class BadValue : public Error {
 public:
  // `reason` is a message for Diagnostics; `value` goes with the place.
  BadValue(const std::string& reason, std::string_view value) : Error(reason), value_(value) {}
  const std::string& value() const { return value_; }

 private:
  std::string value_;
};

// A table that was saved as Windows-1252 has U+FFFD for each of its signs outside ASCII. Its place
// tells which it was: a blank or an apostrophe between groups of digits, a dash if it is the whole
// cell, the micro sign in front of "s", and a blank in front of any other unit.

// "1,234.5 ms" as {"1,234.5", "ms"}.
struct Quantity {
  std::string_view number;
  std::string_view unit;        // May be empty.
  bool has_lost_blank = false;  // U+FFFD stood between the two, for a no-break space.
};

// Empty unless all of `text` is a number with at most one word of unit.
std::optional<Quantity> split_quantity(std::string_view text);

// How tools and spreadsheets write that there is no value: "", "-", "--", "NaN", "n/a".
bool is_missing(std::string_view text);

// The most numbers that follow one another in `line`, whatever separates them.
std::size_t longest_run_of_numbers(std::string_view line);

// Most numbers show which mark is their decimal mark ("12,5", "1.234,5", "44,0087,8248"). Some do
// not: "536,871" is a whole number in one locale and a fraction in another. Those are read as
// the other numbers of their table are written.
class NumberStyle {
 public:
  // What to do with such a number when no other gives the answer.
  enum class Fallback {
    Refuse,
    PointIsDecimal,  // Reads "1.234" and refuses "1,234".
    English,         // Reads both.
  };

  explicit NumberStyle(Fallback fallback = Fallback::PointIsDecimal) : fallback_(fallback) {}

  void learn(std::string_view number);
  // For a number that is known to be whole, so that a mark in it can only group digits.
  void learn_from_count(std::string_view number);

  void learn_spacing(const Quantity& quantity) { lost_blanks_ |= quantity.has_lost_blank; }
  // Whether U+FFFD in front of a unit is a blank in this table, even if the unit is "s".
  bool has_lost_blanks() const { return lost_blanks_; }
  // `number` with a decimal point and no grouping. Throws BadValue.
  std::string plain(std::string_view number) const;

 private:
  char decimal_mark_for_unclear(std::string_view number) const;

  Fallback fallback_;
  std::size_t points_ = 0;
  std::size_t commas_ = 0;
  bool lost_blanks_ = false;
};

}  // namespace warpsight::text
