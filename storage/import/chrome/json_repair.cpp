#include "storage/import/chrome/json_repair.h"

#include <algorithm>
#include <array>
#include <cctype>

#include "storage/model/text.h"

namespace warpsight::chrome {
namespace {

constexpr int kMaxDepth = 500;

bool is_blank(char c) {
  return c == ' ' || c == '\n' || c == '\r' || c == '\t';
}

// The characters of a string that need no second look.
constexpr std::array<bool, 256> kPlain = [] {
  std::array<bool, 256> plain{};
  for (std::size_t c = 0x20; c < 0x80; ++c) plain[c] = c != '"' && c != '\\';
  return plain;
}();

bool is_number(std::string_view word) {
  std::size_t at = word.starts_with('-') ? 1 : 0;
  const auto digits = [&] {
    const std::size_t first = at;
    while (at < word.size() && word[at] >= '0' && word[at] <= '9') ++at;
    return at - first;
  };
  const auto take = [&](char a, char b) {
    return at < word.size() && (word[at] == a || word[at] == b) && ++at > 0;
  };
  const std::size_t whole = digits();
  if (whole == 0 || (whole > 1 && word[at - whole] == '0')) return false;
  if (take('.', '.') && digits() == 0) return false;
  if (take('e', 'E')) {
    take('+', '-');
    if (digits() == 0) return false;
  }
  return at == word.size();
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

char JsonRepairer::peek() {
  at_ = skip_blanks(at_);
  return at_end() ? '\0' : text_[at_];
}

bool JsonRepairer::take(char c) {
  if (peek() != c) return false;
  ++at_;
  return true;
}

JsonRepairer::Outcome JsonRepairer::copy(Place place, std::string& out) {
  const std::size_t from = at_;
  const std::size_t size = out.size();
  out_ = &out;
  repaired_ = false;
  if (value(place, 0)) return repaired_ ? Outcome::Repaired : Outcome::Clean;
  const Outcome outcome = at_end() ? Outcome::Incomplete : Outcome::Hopeless;
  at_ = from;
  out.resize(size);
  return outcome;
}

bool JsonRepairer::value(Place place, int depth) {
  const char first = peek();
  if (first == '"') return string(place, false);
  if (place == Place::Key || at_end() || depth > kMaxDepth) return false;
  if (first == '{') return container('}', depth);
  if (first == '[') return container(']', depth);
  return bare_word();
}

bool JsonRepairer::container(char close, int depth) {
  *out_ += text_[at_++];
  for (bool first = true;; first = false) {
    int commas = 0;
    while (take(',')) ++commas;
    if (take(close)) {
      repaired_ |= commas > 0;
      *out_ += close;
      return true;
    }
    if (peek() == '}' || peek() == ']') return false;
    repaired_ |= commas != (first ? 0 : 1);
    if (!first) *out_ += ',';
    if (close == '}') {
      if (!value(Place::Key, depth) || !take(':')) return false;
      *out_ += ':';
    }
    if (!value(close == '}' ? Place::Member : Place::Element, depth + 1)) return false;
  }
}

bool JsonRepairer::bare_word() {
  const std::size_t from = at_;
  const auto ends_word = [](char c) {
    return c == ',' || c == '}' || c == ']' || c == '"' || c == '\n';
  };
  while (!at_end() && !ends_word(text_[at_])) ++at_;
  if (at_end()) return false;
  std::string_view word = text_.substr(from, at_ - from);
  while (!word.empty() && is_blank(word.back())) word.remove_suffix(1);
  if (is_number(word) || word == "null" || word == "true" || word == "false") {
    *out_ += word;
    return true;
  }
  repaired_ = true;
  *out_ += word.empty() ? "null" : json_quote(word);
  return true;
}

// One bad escape shows that a string was never escaped, so that all its backslashes are literal:
// in torch\cuda\nn there is no line break.
bool JsonRepairer::string(Place place, bool literal_backslashes) {
  const std::size_t open = at_++;
  const std::size_t size = out_->size();
  const auto start_over = [&] {
    at_ = open;
    out_->resize(size);
    repaired_ = true;
    return string(place, true);
  };
  std::size_t copied = open;
  const auto replace = [&](std::string_view with) {
    out_->append(text_, copied, at_ - copied).append(with);
    copied = ++at_;
    repaired_ = true;
  };
  std::size_t escaped_quote = 0;
  std::size_t counted = open;
  std::ptrdiff_t open_braces = 0;  // Counted up to each bare quote: the name may hold a dict.
  const auto count_braces = [&] {
    for (; counted < at_; ++counted)
      open_braces += text_[counted] == '{' ? 1 : text_[counted] == '}' ? -1 : 0;
  };
  while (true) {
    while (!at_end() && kPlain[static_cast<unsigned char>(text_[at_])]) ++at_;
    if (at_end()) return false;
    const char c = text_[at_];
    if (c == '"') {
      if (counted != open) count_braces();
      if (closes_string(at_, place, open_braces > 0)) break;
      // A Windows folder ends in a backslash, which hid the real closing quote.
      if (escaped_quote != 0 && closes_string(escaped_quote, place, false)) return start_over();
      escaped_quote = 0;
      count_braces();
      replace("\\\"");
    } else if (c == '\\' && literal_backslashes) {
      replace("\\\\");
    } else if (c == '\\') {
      const std::size_t length = escape_length(text_.substr(at_));
      if (length == 0) return start_over();
      if (length == 2 && text_[at_ + 1] == '"') escaped_quote = at_ + 1;
      at_ += length;
    } else if (const std::size_t length = utf8_length(text_.substr(at_)); length > 1) {
      at_ += length;
    } else {
      const std::string quoted = json_quote(text_.substr(at_, 1));
      replace(std::string_view(quoted).substr(1, quoted.size() - 2));
    }
  }
  ++at_;
  out_->append(text_, copied, at_ - copied);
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

std::size_t JsonRepairer::skip_blanks(std::size_t from) const {
  while (from < text_.size() && is_blank(text_[from])) ++from;
  return from;
}

// The string that opens at `quote` if a colon follows it, or may once more text is read.
// Otherwise a view with no data.
std::string_view JsonRepairer::key_at(std::size_t quote) const {
  std::size_t end = quote + 1;
  while (end < text_.size() && text_[end] != '"') end += text_[end] == '\\' ? 2U : 1U;
  const std::size_t next = end < text_.size() ? skip_blanks(end + 1) : text_.size();
  if (next < text_.size() && text_[next] != ':') return {};
  return text_.substr(quote + 1, end - quote - 1);
}

bool is_valid_json(std::string_view text) {
  JsonRepairer repairer(text);
  std::string copy;
  if (repairer.copy_value(copy) != JsonRepairer::Outcome::Clean) return false;
  repairer.peek();
  return repairer.at_end();
}

}  // namespace warpsight::chrome
