#pragma once

#include "collector/read/read_spool.h"

namespace warpsight::collector {

// Like the one in recorder.h, in memory that does not grow with the recording.
std::vector<SpilledRun> read_recording(const std::filesystem::path& spool, const spool::Part& part,
                                       Scratch& scratch, Progress& progress);

}  // namespace warpsight::collector
