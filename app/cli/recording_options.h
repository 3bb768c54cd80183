#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "app/engine/record.h"

namespace warpsight::cli {

// Of the commands that run programs.
struct RecordingOptions {
  std::vector<std::string> program;
  collector::Capture capture;
  bool is_quiet = false;

  // ab and overhead
  std::string before;
  std::string after;
  std::size_t runs = 5;
  std::size_t warm_up_runs = 1;
  std::optional<std::uint64_t> seed;
  std::string timed_after;

  // doctor
  bool is_self_test = false;
  std::string python;
};

}  // namespace warpsight::cli
