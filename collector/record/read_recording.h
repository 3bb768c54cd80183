#pragma once

#include "collector/read/read_spool.h"

namespace warpsight::collector {

// Reads a part of a spool as read_recording() in recorder.h does, but in memory that does not grow
// with the recording.
std::vector<SpilledRun> read_recording(const std::filesystem::path& spool, const spool::Part& part,
                                       Scratch& scratch, Progress& progress);

}  // namespace warpsight::collector
