#pragma once

#include <span>
#include <string>
#include <string_view>

namespace warpsight {

// A list of words in one string, so that lists sort and compare quickly.
class Words {
 public:
  void add(std::string_view word);
  void add_split(std::string_view text, std::string_view separators);

  // Each word is followed by a line feed.
  const std::string& text() const { return text_; }

 private:
  std::string text_;
};

struct Namesake {
  Words words;
  std::string* short_name = nullptr;
};

// Adds to each short name the few words in which its owner first differs from the others. The lists
// are sorted, so that each split looks only at a range's first and last. Names that a few words do
// not set apart stay equal.
void tell_apart(std::span<Namesake> namesakes);

// At most `bytes` of `text`, in whole characters, and then "..." if any was left out.
std::string cut_to(std::string_view text, std::size_t bytes);

}  // namespace warpsight
