#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace warpsight::chrome {

inline bool is_blank(char c) {
  return c <= ' ' && (c == ' ' || c == '\n' || c == '\r' || c == '\t');
}

// Copies JSON while mending the mistakes that PyTorch's hand-assembled output has: single
// backslashes, bare quotes and line breaks in strings, stray bytes, bare words such as inf and N/A,
// missing values, and commas too many or too few. Valid JSON is copied as it is.
class JsonRepairer {
 public:
  enum class Outcome { Clean, Repaired, Incomplete, Hopeless };

  explicit JsonRepairer(std::string_view text) : text_(text) {}

  // Both copy functions append valid JSON to `out` and move past what they read. After Incomplete
  // (the text ends too soon) or Hopeless, the position and `out` are as before the call.
  Outcome copy_value(std::string& out) { return copy(Place::Member, out); }
  Outcome copy_key(std::string& out) { return copy(Place::Key, out); }

  // Skips blanks and gives the next character, or '\0' at the end.
  char peek() {
    at_ = skip_blanks(at_);
    return at_end() ? '\0' : text_[at_];
  }
  bool at_end() const { return at_ == text_.size(); }
  std::size_t position() const { return at_; }
  void seek(std::size_t position) { at_ = position; }
  // How far the last copy that failed had read.
  std::size_t failed_at() const { return failed_at_; }
  // Moves past `c` if it comes next.
  bool take(char c) {
    if (peek() != c) return false;
    ++at_;
    return true;
  }

 private:
  // What may follow a string depends on where it stands.
  enum class Place { Key, Member, Element };

  Outcome copy(Place place, std::string& out);
  bool value(Place place, int depth);
  bool container(char close, int depth);
  void replace(std::size_t from, std::size_t to, std::string_view with);
  bool bare_word();
  bool plain_string(Place place);
  bool string(Place place, bool literal_backslashes);
  bool closes_string(std::size_t quote, Place place, bool inside_braces) const;
  std::size_t skip_blanks(std::size_t from) const {
    while (from < text_.size() && is_blank(text_[from])) ++from;
    return from;
  }
  std::string_view key_at(std::size_t quote) const;

  std::string_view text_;
  std::size_t at_ = 0;
  std::size_t failed_at_ = 0;
  std::string* out_ = nullptr;
  std::size_t copied_ = 0;  // The text before this is in *out_. Only a repair moves it.
};

std::string without_blanks(std::string_view json);
bool is_valid_json(std::string_view text);

}  // namespace warpsight::chrome
