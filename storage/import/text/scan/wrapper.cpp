#include "storage/import/text/scan/wrapper.h"

#include <algorithm>

#include "base/text.h"
#include "storage/import/text/values/pattern.h"
#include "storage/import/text/values/words.h"

namespace warpsight::text {
namespace {

// Lines are clean by now, so these control characters are free for use as markers.
constexpr char kAnyNumber = '\1';
constexpr char kEndOfNumber = '\2';

std::size_t skip_digits(std::string_view text, std::size_t at) {
  while (at < text.size() && is_digit(text[at])) ++at;
  return at;
}

// Whether the number at [first, last) of a prefix says who prints, as against when or where.
bool names_speaker(std::string_view prefix, std::size_t first, std::size_t last) {
  static const Pattern after_name(R"((?i)(?:(?:rank|pid)[ =:]*|[a-z][-_]?|\d+\.\d+\.\d+\.)$)");
  static const Pattern opens_bracket(R"(\[(?:\d+,)?$)");
  const std::string_view before = prefix.substr(0, first);
  const std::string_view after = prefix.substr(last);
  if (after.size() > 1 && after[0] == ':' && is_digit(after[1])) return false;  // A time of day.
  if (before.empty()) return after.starts_with(':');  // As srun -l prints.
  return after_name.occurs_in(before) ||
         (after.starts_with(']') && opens_bracket.occurs_in(before));
}

}  // namespace

Wrapper::Wrapper(std::string_view prefix) : printed_(trim(prefix)), piped_(contains(prefix, "|")) {
  for (std::size_t at = 0; at < printed_.size();) {
    const std::size_t end = skip_digits(printed_, at);
    if (end == at) {
      if (!is_blank(printed_[at])) prefix_ += printed_[at];
    } else if (names_speaker(printed_, at, end)) {
      prefix_ += printed_.substr(at, end - at) + kEndOfNumber;
      speaker_ += printed_.substr(at, end - at) + ' ';
    } else {
      prefix_ += kAnyNumber;
    }
    at = std::max(end, at + 1);
  }
}

Wrapper Wrapper::guessed_from(std::string_view line) {
  static const Pattern known(
      R"(^(?:\s*(?:[#>|]|//|\[[^\]]*\](?:<\w+>)?:?|\([^)]*pid=[^)]*\)|[\w.-]+(?::|\s+\|)\s|)"
      R"(\d[-\d:.,/TZ+]*\s))*)");
  return Wrapper((*known.find(line.substr(0, 200)))[0]);
}

std::optional<std::int64_t> Wrapper::rank() const {
  static const Pattern ranked(
      R"((?i)rank[ =:_]*(\d+)|\[(?:default|\d+,)(\d+)\]|^\[(\d+)\]|^(\d+):(?:\s|$))");
  const auto found = ranked.find(printed_);
  if (!found) return std::nullopt;
  return parse_integer(*std::find_if_not(found->begin() + 1, found->end() - 1,
                                         [](std::string_view group) { return group.empty(); }));
}

std::optional<std::size_t> Wrapper::match(std::string_view line, bool any_speaker) const {
  std::size_t at = 0;
  for (const char expected : prefix_) {
    if (any_speaker && is_digit(expected)) continue;
    if (expected == kEndOfNumber && !any_speaker) {
      if (skip_digits(line, at) != at) return std::nullopt;
      continue;
    }
    while (at < line.size() && is_blank(line[at])) ++at;
    if (at == line.size()) return std::nullopt;
    const bool is_number = expected == kAnyNumber || expected == kEndOfNumber;
    if (is_number ? !is_digit(line[at]) : line[at] != expected) return std::nullopt;
    at = is_number ? skip_digits(line, at) : at + 1;
  }
  return at;
}

std::optional<std::string_view> Wrapper::unwrap(std::string_view line) const {
  const auto length = match(line, false);
  if (!length) return std::nullopt;
  line.remove_prefix(*length);
  return piped_ ? without_closing_pipes(line) : line;
}

bool Wrapper::is_from_another(std::string_view line) const {
  return !speaker_.empty() && match(line, true) && !match(line, false);
}

bool Wrapper::may_interleave_with(const Wrapper& other) const {
  if (speaker_ != other.speaker_) return true;
  return prefix_ != other.prefix_ && std::ranges::any_of(prefix_, is_letter) &&
         std::ranges::any_of(other.prefix_, is_letter);
}

std::string_view without_closing_pipes(std::string_view line) {
  return trim(line).ends_with('|') ? line.substr(0, line.find_last_not_of(" \t|") + 1) : line;
}

}  // namespace warpsight::text
