#pragma once

#include <cstdint>
#include <exception>
#include <filesystem>
#include <string>
#include <vector>

#include "app/engine/output_name.h"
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

struct RecordedSides {
  std::vector<RunPtr> runs;  // Those that finished.
  // Cancelled, or the Error that ended it early. Else null.
  std::exception_ptr interruption;

  bool has_both_sides() const;
  std::int64_t event_count() const;
};

// Records pairs of runs, each pair in random order so that a machine which warms up or gets busy
// favours neither side. It throws only if no run has finished.
RecordedSides record_sides(const SidesRequest& request, const OutputName& name, Progress& progress);

// Saves them under `name`, or else in a temporary folder that has room. Gives the file, or nothing
// if none could be written. `say` is told whatever went wrong.
std::optional<std::filesystem::path> save_sides(const RecordedSides& sides, const OutputName& name,
                                                const std::function<void(const std::string&)>& say,
                                                Progress& progress);

}  // namespace warpsight
