#include "storage/import/chrome/json_repair.h"

#include <algorithm>
#include <bit>
#include <cctype>
#include <cstring>

#include "base/text.h"

namespace warpsight::chrome {
namespace {

constexpr int kMaxDepth = 500;

// The end of the characters from `at` on that a string may hold without a second look.
std::size_t end_of_plain(std::string_view text, std::size_t at) {
  // Eight bytes at a time: a byte's high bit is set if it is a control, quote, backslash or not
  // ASCII.
  constexpr std::uint64_t kOnes = 0x0101010101010101;
  for (; std::endian::native == std::endian::little && at + 8 <= text.size(); at += 8) {
    std::uint64_t word = 0;
    std::memcpy(&word, text.data() + at, 8);
    const std::uint64_t marks = (word | (word - kOnes * ' ') | ((word ^ (kOnes * '"')) - kOnes) |
                                 ((word ^ (kOnes * '\\')) - kOnes)) &
                                (kOnes << 7);
    if (marks != 0) return at + static_cast<std::size_t>(std::countr_zero(marks)) / 8;
  }
  const auto is_plain = [](unsigned char c) {
    return c >= ' ' && c < 0x80 && c != '"' && c != '\\';
  };
  while (at < text.size() && is_plain(static_cast<unsigned char>(text[at]))) ++at;
  return at;
}

// The length of the JSON number that `text` begins with, or 0.
std::size_t number_length(std::string_view text) {
  std::size_t at = text.starts_with('-') ? 1 : 0;
  const auto digits = [&] {
    const std::size_t first = at;
    while (at < text.size() && is_digit(text[at])) ++at;
    return at - first;
  };
  const auto take = [&](char a, char b) {
    const bool found = at < text.size() && (text[at] == a || text[at] == b);
    if (found) ++at;
    return found;
  };
  const std::size_t whole = digits();
  if (whole == 0 || (whole > 1 && text[at - whole] == '0')) return 0;
  if (take('.', '.') && digits() == 0) return 0;
  if (take('e', 'E')) {
    take('+', '-');
    if (digits() == 0) return 0;
  }
  return at;
}

// The length of the escape that `text` begins with, or 0 if JSON has no such escape.
std::size_t escape_length(std::string_view text) {
  if (text.size() < 2) return text.size();
  if (text[1] != 'u') return contains("\"\\/bfnrt", text.substr(1, 1)) ? 2 : 0;
  const std::string_view hex = text.substr(2, 4);
  const bool valid =
      std::ranges::all_of(hex, [](unsigned char c) { return std::isxdigit(c) != 0; });
  return valid ? 2 + hex.size() : 0;
}

bool is_event_key(std::string_view key) {
  return key == "pid" || key == "tid" || key == "ts" || key == "dur" || key == "cat" ||
         key == "ph" || key == "args";
}

}  // namespace

JsonRepairer::Outcome JsonRepairer::copy(Place place, std::string& out) {
  peek();
  const std::size_t from = copied_ = at_;
  const std::size_t size = out.size();
  out_ = &out;
  if (value(place, 0)) {
    out.append(text_, copied_, at_ - copied_);
    return copied_ == from ? Outcome::Clean : Outcome::Repaired;
  }
  const Outcome outcome = at_end() ? Outcome::Incomplete : Outcome::Hopeless;
  failed_at_ = at_;
  at_ = from;
  out.resize(size);
  return outcome;
}

void JsonRepairer::replace(std::size_t from, std::size_t to, std::string_view with) {
  out_->append(text_, copied_, from - copied_).append(with);
  copied_ = to;
}

bool JsonRepairer::value(Place place, int depth) {
  const char first = peek();
  if (first == '"') return plain_string(place) || string(place, false);
  if (place == Place::Key || at_end() || depth > kMaxDepth) return false;
  if (first == '{') return container('}', depth);
  if (first == '[') return container(']', depth);
  return bare_word();
}

bool JsonRepairer::container(char close, int depth) {
  ++at_;
  for (bool first = true;; first = false) {
    const std::size_t gap = at_;
    int commas = 0;
    while (take(',')) ++commas;
    const bool ends = peek() == '}' || peek() == ']';
    const bool needs_comma = !first && !ends;
    if (commas != (needs_comma ? 1 : 0)) replace(gap, at_, needs_comma ? "," : "");
    if (ends) return take(close);
    if (close == '}' && (!value(Place::Key, depth) || !take(':'))) return false;
    if (!value(close == '}' ? Place::Member : Place::Element, depth + 1)) return false;
  }
}

bool JsonRepairer::bare_word() {
  const std::size_t from = at_;
  const auto ends_word = [](char c) {
    return c == ',' || c == '}' || c == ']' || c == '"' || c == '\n';
  };
  std::size_t end = from + number_length(text_.substr(from));
  if (end > from && end < text_.size() && ends_word(text_[end])) {
    at_ = end;
    return true;
  }
  while (end < text_.size() && !ends_word(text_[end])) ++end;
  at_ = end;
  if (at_end()) return false;
  const std::string_view word = trim(text_.substr(from, end - from));
  const bool is_valid = !word.empty() && (number_length(word) == word.size() || word == "null" ||
                                          word == "true" || word == "false");
  if (!is_valid) replace(from, end, word.empty() ? "null" : json_quote(word));
  return true;
}

// Takes a string that needs no mending, as nearly all do even in a damaged file.
bool JsonRepairer::plain_string(Place place) {
  const std::size_t end = end_of_plain(text_, at_ + 1);
  if (end == text_.size() || text_[end] != '"') return false;
  if (place != Place::Key && !closes_string(end, place, false)) return false;
  at_ = end + 1;
  return true;
}

// One bad escape shows that a string was never escaped, so that all its backslashes are literal:
// in torch\cuda\nn there is no line break.
bool JsonRepairer::string(Place place, bool literal_backslashes) {
  const std::size_t open = at_++;
  const auto start_over = [this, place, open, size = out_->size(), copied = copied_] {
    at_ = open;
    copied_ = copied;
    out_->resize(size);
    return string(place, true);
  };
  const auto replace_byte = [this](std::string_view with) {
    replace(at_, at_ + 1, with);
    ++at_;
  };
  std::size_t escaped_quote = 0;
  std::size_t counted = open;
  std::ptrdiff_t open_braces = 0;  // Counted up to each bare quote: the name may hold a dict.
  const auto count_braces = [&] {
    for (; counted < at_; ++counted)
      open_braces += text_[counted] == '{' ? 1 : text_[counted] == '}' ? -1 : 0;
  };
  while (true) {
    at_ = end_of_plain(text_, at_);
    if (at_end()) return false;
    const char c = text_[at_];
    if (c == '"') {
      if (counted != open) count_braces();
      if (closes_string(at_, place, open_braces > 0)) break;
      // A Windows folder ends in a backslash, which hid the real closing quote.
      if (escaped_quote != 0 && closes_string(escaped_quote, place, false)) return start_over();
      escaped_quote = 0;
      count_braces();
      replace_byte("\\\"");
    } else if (c == '\\' && literal_backslashes) {
      replace_byte("\\\\");
    } else if (c == '\\') {
      const std::size_t length = escape_length(text_.substr(at_));
      if (length == 0) return start_over();
      if (length == 2 && text_[at_ + 1] == '"') escaped_quote = at_ + 1;
      at_ += length;
    } else if (!is_ascii(c)) {
      const std::size_t from = at_;
      while (!at_end() && !is_ascii(text_[at_])) ++at_;
      const std::string_view bytes = text_.substr(from, at_ - from);
      if (const std::string valid = valid_utf8(bytes); valid != bytes) replace(from, at_, valid);
    } else {
      const std::string quoted = json_quote(text_.substr(at_, 1));
      replace_byte(std::string_view(quoted).substr(1, quoted.size() - 2));
    }
  }
  ++at_;
  return true;
}

// A quote closes a string when JSON can go on after it. In valid JSON the first one always does.
bool JsonRepairer::closes_string(std::size_t quote, Place place, bool inside_braces) const {
  if (place == Place::Key) return true;
  std::size_t next = skip_blanks(quote + 1);
  if (next == text_.size()) return true;
  if (place == Place::Element) return text_[next] == ',' || text_[next] == ']';
  const bool comma = text_[next] == ',';
  while (next < text_.size() && text_[next] == ',') next = skip_blanks(next + 1);
  if (next == text_.size()) return true;
  if (text_[next] == '}') {
    next = skip_blanks(next + 1);
    return next == text_.size() || contains(inside_braces ? "}]" : ",}]{", text_.substr(next, 1));
  }
  if (text_[next] != '"' || (!comma && next == quote + 1)) return false;
  const std::string_view key = key_at(next);
  return key.data() != nullptr && (!inside_braces || is_event_key(key));
}

// The string that opens at `quote` if a colon follows it, or may once more text is read.
// Otherwise a view with no data.
std::string_view JsonRepairer::key_at(std::size_t quote) const {
  std::size_t end = end_of_plain(text_, quote + 1);
  while (end < text_.size() && text_[end] != '"') end += text_[end] == '\\' ? 2U : 1U;
  const std::size_t next = end < text_.size() ? skip_blanks(end + 1) : text_.size();
  if (next < text_.size() && text_[next] != ':') return {};
  return text_.substr(quote + 1, end - quote - 1);
}

std::string without_blanks(std::string_view json) {
  std::string out;
  bool in_string = false;
  bool escaped = false;
  for (const char c : json) {
    if (in_string || !is_blank(c)) out += c;
    if (c == '"' && !escaped) in_string = !in_string;
    escaped = c == '\\' && !escaped;
  }
  return out;
}

bool is_valid_json(std::string_view text) {
  JsonRepairer repairer(text);
  std::string copy;
  if (repairer.copy_value(copy) != JsonRepairer::Outcome::Clean) return false;
  repairer.peek();
  return repairer.at_end();
}

}  // namespace warpsight::chrome
