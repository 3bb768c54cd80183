#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "storage/import/chrome/full_parser.h"
#include "storage/import/chrome/known_forms.h"
#include "storage/import/chrome/token_index.h"

namespace warpsight::chrome {

// Parses lists of events: each new form in full, and its repeats by comparing text. It shares
// nothing, so that several can run at once, and it reuses its memory from one list to the next.
class EventParser {
 public:
  // Readable bytes that must follow the text given to parse().
  static constexpr std::size_t kPadding = TokenIndex::kPadding;

  // False if `json`, from its '[' to its ']', is not a valid array of objects.
  bool parse(std::string_view json);

  const std::vector<ParsedEvent>& events() const { return events_; }
  const Vocabulary& vocabulary() const { return vocabulary_; }

 private:
  bool parse_by_forms(std::string_view json);
  std::size_t parse_and_learn(std::string_view text);

  std::vector<ParsedEvent> events_;
  Vocabulary vocabulary_;
  KnownForms forms_;
  FullParser full_parser_;
  std::string list_of_one_;
  std::size_t lists_of_new_forms_ = 0;  // In a row, with those that were not tried.
};

}  // namespace warpsight::chrome
