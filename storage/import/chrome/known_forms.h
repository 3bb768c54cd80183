#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "storage/import/chrome/parsed_event.h"

namespace warpsight::chrome {

// Where an event's text holds the numbers that its form leaves open. One that it lacks is empty.
struct Gaps {
  std::string_view start;
  std::string_view duration;
  std::string_view id;
  std::array<std::string_view, kMaxOwnValues> own_values;
  std::optional<std::size_t> correlation;  // Which of the own values it is.
};

// The forms of the events that were parsed so far. A form is an event's text with gaps for its
// times and ids, and a trace of millions of events has a few thousand.
//
// Text that equals a known form outside its gaps is valid, and means what that form meant. So
// reading it takes only a walk down a prefix tree of the forms.
class KnownForms {
 public:
  // `event` is what `text` was parsed into, or null if it says nothing. A form is left unlearnt
  // if its numbers are written in an unusual way.
  void learn(std::string_view text, const Gaps& gaps, const ParsedEvent* event);

  // Adds the event that `text` begins with, and returns its length, or 0 if its form is unknown.
  // Sixteen readable bytes must follow the text, which must not end in a digit.
  std::size_t read(std::string_view text, std::vector<ParsedEvent>& events) const;

  std::size_t byte_count() const {
    return text_.size() + nodes_.size() * sizeof(Node) + forms_.size() * sizeof(Form);
  }

 private:
  static constexpr std::size_t kMostGaps = 3 + kMaxOwnValues;
  static constexpr std::uint8_t kNoGap = 255;

  // The gaps are numbered in the order of the text. The own values follow each other.
  struct Form {
    std::optional<ParsedEvent> event;
    std::uint8_t start = kNoGap;
    std::uint8_t duration = kNoGap;
    std::uint8_t id = kNoGap;
    std::uint8_t first_own_value = kNoGap;
    std::uint8_t correlation = kNoGap;
  };
  // A stretch of text_ that some forms share. Only its first character can stand for a gap.
  struct Node {
    std::uint32_t begin = 0;
    std::uint32_t end = 0;
    std::uint32_t child = 0;  // 0 for none, since the root is nobody's child.
    std::uint32_t sibling = 0;
    std::uint32_t form = 0;  // Of a node with no child.
    char first = '\0';
  };

  void insert(std::string_view outline, const Form& form);
  void split(std::uint32_t node, std::size_t length);
  void add_branch(std::uint32_t parent, std::string_view rest, const Form& form);

  std::string text_;
  std::vector<Node> nodes_ = {Node()};
  std::vector<Form> forms_;
};

}  // namespace warpsight::chrome
