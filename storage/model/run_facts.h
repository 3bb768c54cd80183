#pragma once

#include <string_view>

#include "base/time.h"

// Keys of Run::metadata that the analyses read.
namespace warpsight {

inline constexpr std::string_view kExitStatusKey = "exit_status";
// Set if the recorder stopped the program, whose exit status is then no sign of failure.
inline constexpr std::string_view kStoppedKey = "stopped_by_recorder";
// Set if the run was cut to a length of time, by --duration, --from or --to. It holds that length.
inline constexpr std::string_view kWindowKey = "window_ns";
// Set in a capture of a program that may have run on: "duration", "last" or kCapturedSteps.
inline constexpr std::string_view kCapturedKey = "captured";
// The run begins and ends with whole steps.
inline constexpr std::string_view kCapturedSteps = "steps";
// The StepTiming of a run that `ab` made. It is not true of a part of the run.
inline constexpr std::string_view kTimingKey = "warpsight_timing";
// Set if the next run of its side failed under `ab`, and was not kept: "exited with status 7".
inline constexpr std::string_view kNextFailureKey = "warpsight_next_run";
// The recorder's rank, if a launcher gave it one.
inline constexpr std::string_view kTaskKey = "job_task";
// When its program began and ended, in nanoseconds since 1970.
inline constexpr std::string_view kRecorderStartKey = "recorder_start_ns";
inline constexpr std::string_view kRecorderEndKey = "recorder_end_ns";
// How far apart the clocks and starts of the recorders that one launcher started may be.
inline constexpr Nanos kSlackBetweenRecorders = 60'000'000'000;
inline constexpr std::string_view kCommitKey = "git_commit";
inline constexpr std::string_view kDirtyKey = "git_dirty";  // 1 if tracked files differ from it.
// How long the recorder watched the program's cores, and how much of that other programs cost it.
inline constexpr std::string_view kCoresWatchedKey = "cores_watched_ns";
inline constexpr std::string_view kLostToOthersKey = "lost_to_others_ns";

}  // namespace warpsight
