#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

namespace warpsight::chrome {

// Walks the tokens of a JSON array. It checks the structure that it enters, and only counts
// brackets in what it skips. No step passes the array's ']', since none accepts that token.
class TokenCursor {
 public:
  TokenCursor(const char* text, const std::uint32_t* first, const std::uint32_t* closing)
      : text_(text), at_(first), closing_(closing) {}

  bool at_end() const { return at_ == closing_; }
  const char* here() const { return text_ + *at_; }
  // Takes a token of punctuation other than ']'.
  bool take(char token) {
    if (*here() != token) return false;
    ++at_;
    return true;
  }

  // Takes a value, and gives its text up to the next token. Empty if there is none.
  std::string_view take_value() {
    const char* begin = here();
    if (opens(*begin)) {
      for (int depth = 1; depth > 0;) {
        if (++at_ == closing_) return {};
        depth += int{opens(*here())} - int{closes(*here())};
      }
    } else if (closes(*begin) || *begin == ',' || *begin == ':') {
      return {};
    }
    ++at_;
    return {begin, here()};
  }

  // Takes an object. `visit` gets each key, after its opening quote, and must take the value.
  template <class Visit>
  bool take_object(const Visit& visit) {
    if (!take('{')) return false;
    if (take('}')) return true;
    do {
      const char* key = here() + 1;
      if (!take('"') || !take(':') || !visit(key)) return false;
    } while (take(','));
    return take('}');
  }

 private:
  // A square bracket and its curly one differ in one bit.
  static bool opens(char token) { return (token | 0x20) == '{'; }
  static bool closes(char token) { return (token | 0x20) == '}'; }

  const char* text_;
  const std::uint32_t* at_;
  const std::uint32_t* closing_;
};

// Where the tokens of a text begin, found by simdjson's first stage, which also checks UTF-8 and
// strings. Walking them ourselves takes half the time of its On Demand interface.
class TokenIndex {
 public:
  // Readable bytes that must follow the text.
  static constexpr std::size_t kPadding = 64;

  TokenIndex();
  TokenIndex(const TokenIndex&) = delete;
  TokenIndex& operator=(const TokenIndex&) = delete;
  ~TokenIndex();

  // A cursor after the '[', valid until the next call. Empty if `json` cannot be an array.
  std::optional<TokenCursor> enter_array(std::string_view json);

 private:
  struct Parser;
  std::unique_ptr<Parser> parser_;
};

}  // namespace warpsight::chrome
