#pragma once

#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "storage/import/chrome/known_forms.h"
#include "storage/import/chrome/parsed_event.h"

namespace warpsight::chrome {

// Parses any valid list of events, token by token.
class FullParser {
 public:
  FullParser();
  FullParser(const FullParser&) = delete;
  FullParser& operator=(const FullParser&) = delete;
  ~FullParser();

  // Appends to `events` and `vocabulary`. False if `json` is not a valid array of objects.
  bool parse(std::string_view json, Vocabulary& vocabulary, std::vector<ParsedEvent>& events);

  // The gaps of the last event of the list, unless its form alone does not tell what it means.
  std::optional<Gaps> last_gaps() const;

 private:
  class Implementation;
  std::unique_ptr<Implementation> implementation_;
};

}  // namespace warpsight::chrome
