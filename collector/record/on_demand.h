#pragma once

#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "collector/record/capture_request.h"
#include "collector/record/recorder.h"

// The asking end of a recording on demand.
namespace warpsight::collector {

struct WaitingRecorder {
  std::filesystem::path folder;  // Of its socket.
  std::int64_t recorder_pid = 0;
  std::int64_t program_pid = 0;
  MaybeNanos last;  // How much of the past it keeps.
  std::optional<std::int64_t> task;
  std::string job;
  std::filesystem::path output;  // Absolute.
  std::string command;

  // Lets waiting_recorders() find it.
  void announce() const;
};

// This user's recorders on this machine, by job and task. One that found no shared memory is found
// only if its spool is in `folder`.
std::vector<WaitingRecorder> waiting_recorders(const std::filesystem::path& folder);

struct CaptureOrder {
  CaptureRequest request;
  std::filesystem::path output;
  Facts facts;  // In place of the recorders' own.
  std::function<void(const std::string&)> on_notice;
  // Is asked again and again. The capture ends with the block that it gives, and holds just that.
  std::function<std::optional<Block>()> ended_block;
};

// Gives a spool beside the output for each recorder that delivers, and throws Error if none does.
// Cancelling `progress` ends the capture early, with all that it has.
std::vector<std::filesystem::path> ask_for_capture(std::span<const WaitingRecorder> recorders,
                                                   const CaptureOrder& order, Progress& progress);

}  // namespace warpsight::collector
