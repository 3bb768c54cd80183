#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace warpsight::text {

// What surrounds every line of one table: "[rank0]: ", "# ", a timestamp, "| ... |".
//
// It is learned from the text in front of the table's first line, so no list of loggers is needed.
// Blanks and most numbers in it may change from line to line, as times and line numbers do. The
// numbers that say who is printing (a rank, a pid, a host) may not, which sorts out interleaved
// output.
class Wrapper {
 public:
  Wrapper() = default;
  explicit Wrapper(std::string_view prefix);
  // For a line that begins with free text, where only well-known prefixes can be told from it.
  static Wrapper guessed_from(std::string_view line);

  bool empty() const { return prefix_.empty(); }
  std::size_t size() const { return prefix_.size(); }
  // Names the process that prints: equal for all of its lines, and empty if the prefix does not
  // say.
  const std::string& speaker() const { return speaker_; }
  std::optional<std::int64_t> rank() const;

  // The inside of `line`, if it is wrapped in this way.
  std::optional<std::string_view> unwrap(std::string_view line) const;
  // Whether `line` is wrapped in the same way, but by another process.
  bool is_from_another(std::string_view line) const;

  // Whether the two could wrap the output of different processes. A word may be a host's name.
  bool may_interleave_with(const Wrapper& other) const;

 private:
  std::optional<std::size_t> match(std::string_view line, bool any_speaker) const;

  std::string prefix_;  // Without blanks, and with kAnyNumber for each number that may change.
  std::string printed_;
  std::string speaker_;
  bool piped_ = false;
};

// `line` without the pipes and blanks that end it.
std::string_view without_closing_pipes(std::string_view line);

}  // namespace warpsight::text
