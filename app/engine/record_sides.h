#pragma once

#include <cstdint>
#include <exception>
#include <filesystem>
#include <string>
#include <vector>

#include "analysis/compare/standing.h"
#include "analysis/steps/scope.h"
#include "app/engine/git.h"
#include "app/engine/output_name.h"
#include "collector/record/recorder.h"

namespace warpsight {

struct SideCommand {
  std::string line;              // For the shell.
  std::filesystem::path folder;  // Empty for ours.
  std::vector<std::string> environment;
  std::string place;   // Tells sides with one line apart: "the working tree".
  std::string advice;  // For when it fails.
  std::optional<Commit> commit;

  // For a message.
  std::string shown() const;
};

// Without a limit of the user's, no pair is begun that would end after this.
inline constexpr Nanos kUsualTimeLimit = Nanos{300} * 1'000'000'000;

struct SidesRequest {
  BothSides<SideCommand> sides;
  std::shared_ptr<const BaseCheckout> checkout;  // That a side runs in.
  std::optional<std::size_t> runs;  // Of each side. Empty to go on until it is settled.
  MaybeNanos time_limit;            // A run that is still going then is killed.
  std::size_t warm_up_runs = 1;
  bool allows_turns = true;
  bool wants_whole_runs = false;
  std::uint64_t seed = 0;
  collector::Capture capture;
  CompareOptions compare;
  Scope scope;                    // The part of each run that is judged.
  std::optional<double> allowed;  // By the gate, as a share.
  std::filesystem::path output;
  bool adds_to_output = false;
};

struct RecordedSides {
  std::vector<RunPtr> runs;  // Those that finished.
  // Cancelled, or the Error that ended it early. Else null.
  std::exception_ptr interruption;
  std::string why_unsettled;     // Set if a limit ended it.
  std::size_t earlier_runs = 0;  // That the output already had.
  // It may hold the first of the runs, until save_sides() has saved them all.
  std::filesystem::path checkpoint;

  bool has_both_sides() const;
  std::int64_t event_count() const;
};

// Records pairs of runs, each pair in random order so that a machine which warms up or gets busy
// favours neither side. `on_pair` is called after each. It throws only if no run has finished.
RecordedSides record_sides(const SidesRequest& request, const OutputName& name, Progress& progress,
                           const std::function<void(const Standing&)>& on_pair);

// Saves them under `name`, or else in a temporary folder that has room. Gives the file, or nothing
// if none could be written. `say` is told whatever went wrong.
std::optional<std::filesystem::path> save_sides(const RecordedSides& sides, const OutputName& name,
                                                const std::function<void(const std::string&)>& say,
                                                Progress& progress);

}  // namespace warpsight
