#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "collector/record/recorder.h"

namespace warpsight {

struct SidesRequest {
  // Commands for the shell.
  std::string before;
  std::string after;
  std::size_t runs = 5;  // Of each side.
  std::size_t warm_up_runs = 1;
  std::uint64_t seed = 0;
  collector::Capture capture;
  std::filesystem::path output;
};

// Records pairs of runs, each pair in random order so that a machine which warms up or gets busy
// favours neither side, and saves them with their sides. If a run fails, those before it are saved.
std::vector<RunPtr> record_sides(const SidesRequest& request, Progress& progress);

}  // namespace warpsight
