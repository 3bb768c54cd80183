#include "analysis/names/shorten.h"

#include <algorithm>
#include <vector>

#include "base/text.h"

namespace warpsight {
namespace {

constexpr std::string_view kGap = "…";
// No screen has room for more, and a name from a profile can be megabytes long.
constexpr std::size_t kMostBytes = 600;

bool in_range(char c, char first, char last) {
  return c >= first && c <= last;
}

bool is_word_byte(char c) {
  return in_range(c, 'a', 'z') || in_range(c, 'A', 'Z') || is_digit(c) || !is_ascii(c);
}

bool is_inside_character(std::string_view text, std::size_t at) {
  return at < text.size() && !begins_character(text[at]);
}

// Whether a word goes on at `at`. It ends at a capital of camelCase, but not at a decimal point.
bool word_continues(std::string_view text, std::size_t at) {
  const char next = at + 1 < text.size() ? text[at + 1] : ' ';
  if (text[at] == '.' || text[at] == ',') return is_digit(text[at - 1]) && is_digit(next);
  return is_word_byte(text[at]) && !(in_range(text[at], 'A', 'Z') && in_range(next, 'a', 'z'));
}

// The length of the first qualifier, or 0. "Rank 3: " is none, since its number tells things apart.
std::size_t qualifier_length(std::string_view label) {
  const std::size_t colon = label.find_first_of(":<[");
  if (colon == 0 || colon == std::string_view::npos || colon + 2 >= label.size()) return 0;
  const std::string_view mark = label.substr(colon, 2);
  // A Python frame gives up its folders before its file.
  const std::size_t slash = label.rfind('/', colon);
  if (label[colon - 1] == ')' && slash != std::string_view::npos) return slash + 1;
  return mark == "::" || (mark == ": " && !is_digit(label[colon - 1])) ? colon + 2 : 0;
}

// A label as words, of which more are kept for as long as they fit.
class KeptWords {
 public:
  KeptWords(std::string_view label, bool is_whole, double width, const MeasureText& measure)
      : label_(label), is_whole_(is_whole), width_(width), measure_(measure) {
    words_.reserve(16);
    for (std::size_t at = 0; at < label.size();) {
      const std::size_t begin = at++;
      if (!is_word_byte(label[begin])) continue;
      while (at < label.size() && word_continues(label, at)) ++at;
      // A last letter says nothing by itself: "int8_t".
      const bool is_suffix =
          at == label.size() && at == begin + 1 && !in_range(label[begin], '0', '9');
      is_suffix && !words_.empty() ? void(words_.back().end = at) : words_.push_back({begin, at});
    }
  }

  std::size_t size() const { return words_.size(); }

  // Longer numbers are addresses and ids, which tell a reader nothing.
  bool is_short_number(std::size_t word) const {
    const std::string_view text =
        label_.substr(words_[word].begin, words_[word].end - words_[word].begin);
    return text.size() <= 4 && std::ranges::all_of(text, is_digit);
  }

  // Returns whether the word fits beside those kept so far.
  bool keep(std::size_t word) {
    if (words_[word].is_kept) return true;
    words_[word].is_kept = true;
    return words_[word].is_kept = measure_(text()) <= width_;
  }

  bool has_name() const {
    for (std::size_t i = 0; i < size(); ++i) {
      if (words_[i].is_kept && !is_short_number(i)) return true;
    }
    return false;
  }

  const std::string& text() {
    text_.clear();
    for (std::size_t first = 0, last = 0; first < size(); first = ++last) {
      const bool is_kept = words_[first].is_kept;
      while (last + 1 < size() && words_[last + 1].is_kept == is_kept) ++last;
      const std::size_t begin = first == 0 ? 0 : words_[first].begin;
      const bool is_end = last + 1 == size();
      const std::size_t end = is_end && is_whole_ ? label_.size() : words_[last].end;
      if (is_kept) text_ += label_.substr(begin, end - begin);
      if (!is_kept || (is_end && !is_whole_)) text_ += kGap;
    }
    return text_;
  }

  // The first word, or as much of it as fits. Fewer than three letters of it would say nothing.
  std::string first_word() {
    const std::size_t whole = words_.empty() ? label_.size() : words_[0].end;
    std::string longest;
    for (std::size_t end = std::min<std::size_t>(whole, 3); end > 0 && end <= whole; ++end) {
      if (is_inside_character(label_, end)) continue;
      if (measure_(text_.assign(label_, 0, end).append(kGap)) > width_) break;
      longest = text_;
    }
    return longest;
  }

 private:
  struct Word {
    std::size_t begin = 0;
    std::size_t end = 0;
    bool is_kept = false;
  };

  std::string_view label_;
  bool is_whole_;
  double width_;
  const MeasureText& measure_;
  std::vector<Word> words_;
  std::string text_;
};

}  // namespace

std::string shorten(std::string_view label, double width, const MeasureText& measure) {
  // "before → after" keeps a part of each side. A short side leaves its room to the other.
  constexpr std::string_view kArrow = " → ";
  if (const std::size_t at = label.find(kArrow);
      at < kMostBytes && label.size() < 2 * kMostBytes && measure(label) > width) {
    const std::string_view after = label.substr(at + kArrow.size());
    const double room = width - measure(kArrow);
    const std::string first =
        shorten(label.substr(0, at), std::max(room / 2, room - measure(after)), measure);
    const std::string second = shorten(after, room - measure(first), measure);
    return first.empty() || second.empty() ? "" : first + std::string(kArrow) + second;
  }
  std::size_t most_bytes = kMostBytes;
  while (most_bytes > 0 && is_inside_character(label, most_bytes)) --most_bytes;
  const bool is_whole = label.size() <= most_bytes;
  label = label.substr(0, most_bytes);
  for (std::size_t qualifier = 1; qualifier > 0; label.remove_prefix(qualifier)) {
    if (is_whole && measure(label) <= width) return std::string(label);
    qualifier = qualifier_length(label);
  }

  KeptWords words(label, is_whole, width, measure);
  if (words.size() == 0) return words.first_word();
  // More than two numbers crowd out the words, and in a sentence they mean nothing alone.
  std::vector<std::size_t> numbers;
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (words.is_short_number(i)) numbers.push_back(i);
  }
  if (numbers.size() > 2 || std::ranges::count(label, ' ') > 5) numbers.clear();
  bool has_number = false;
  for (const std::size_t number : numbers) {
    if (!words.keep(number)) break;
    has_number = true;
  }
  bool head_grows = words.keep(0);
  if (!head_grows && !has_number) return words.first_word();
  const bool is_phrase = label.find(' ') < label.find_first_of("<(", 1);
  bool tail_grows = is_whole && (!is_phrase || !head_grows);
  for (std::size_t i = 1; i < words.size() && (head_grows || tail_grows); ++i) {
    tail_grows = tail_grows && words.keep(words.size() - i);
    head_grows = head_grows && words.keep(i);
  }
  return words.has_name() ? words.text() : words.first_word();
}

}  // namespace warpsight
