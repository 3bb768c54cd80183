#pragma once

#include <cstdint>
#include <limits>
#include <stop_token>

namespace warpsight::sqlite {

// Ends a database's work when the user cancels, or when it has cost more than its file could
// honestly need. A forged file can list one page of rows, or one long text, millions of times.
struct WorkLimit {
  static constexpr int kStepsPerCheck = 100'000;

  // A unit of work is a step of SQLite's machine, or a byte of text that it hands over.
  static constexpr std::int64_t for_file_of(std::int64_t bytes) { return 2'000'000 + 32 * bytes; }

  bool is_used_up() const { return units_left < 0; }

  std::stop_token stop;
  std::int64_t units_left = std::numeric_limits<std::int64_t>::max();
};

}  // namespace warpsight::sqlite
