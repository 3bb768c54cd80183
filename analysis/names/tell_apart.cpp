#include "analysis/names/tell_apart.h"

#include <algorithm>

#include "base/text.h"

namespace warpsight {
namespace {

constexpr int kMostSplits = 4;
constexpr std::size_t kLongestWord = 32;

std::string_view word_at(const Namesake& namesake, std::size_t at) {
  const std::string_view text = namesake.words.text();
  return at < text.size() ? text.substr(at, text.find('\n', at) - at) : "";
}

// Where the first word begins that is not the same in all of a sorted range.
std::size_t first_difference(std::span<const Namesake> range) {
  const std::string_view first = range.front().words.text();
  const std::string_view same(first.begin(),
                              std::ranges::mismatch(first, range.back().words.text()).in1);
  return same.rfind('\n') + 1;
}

std::string with_words(std::string name, const std::string& words) {
  if (words.empty()) return name;
  if (name.ends_with(", ...>") || name.ends_with("<...>"))
    return name.insert(name.size() - 4, words + ", ");
  if (name.ends_with('>')) return name.insert(name.size() - 1, ", " + words);
  return name + " (" + words + ')';
}

void split(std::span<Namesake> range, const std::string& gained, int splits_left) {
  if (splits_left == 0 || range.front().words.text() == range.back().words.text()) {
    for (const Namesake& one : range) *one.short_name = with_words(*one.short_name, gained);
    return;
  }
  const std::size_t at = first_difference(range);
  // Of "gpu_kernel_impl" and "gpu_kernel_impl_nocast", only "nocast" is worth adding.
  const std::string stem = std::string(word_at(range.front(), at)) + '_';
  const bool share_stem = stem.size() > 1 && word_at(range.back(), at).starts_with(stem);
  while (!range.empty()) {
    std::string_view word = word_at(range.front(), at);
    std::size_t count = 1;
    while (count < range.size() && word_at(range[count], at) == word) ++count;
    if (share_stem && stem.starts_with(word.substr(0, stem.size()))) {
      word.remove_prefix(std::min(word.size(), stem.size()));
    }
    const char* comma = gained.empty() || word.empty() ? "" : ", ";
    split(range.first(count), gained + comma + cut_to(word, kLongestWord), splits_left - 1);
    range = range.subspan(count);
  }
}

}  // namespace

void Words::add(std::string_view word) {
  text_ += word;
  text_ += '\n';
}

void Words::add_split(std::string_view text, std::string_view separators) {
  while (!text.empty()) {
    const std::size_t length = std::min(text.find_first_of(separators), text.size());
    if (length > 0) add(text.substr(0, length));
    text.remove_prefix(std::min(length + 1, text.size()));
  }
}

void tell_apart(std::span<Namesake> namesakes) {
  if (namesakes.size() < 2) return;
  std::ranges::sort(namesakes, [](const Namesake& a, const Namesake& b) {
    return a.words.text() < b.words.text();
  });
  split(namesakes, "", kMostSplits);
}

std::string cut_to(std::string_view text, std::size_t bytes) {
  if (text.size() <= bytes) return std::string(text);
  while (bytes > 0 && !begins_character(text[bytes])) --bytes;
  return std::string(text.substr(0, bytes)) + "...";
}

}  // namespace warpsight
