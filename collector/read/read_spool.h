#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "storage/model/progress.h"
#include "storage/model/run.h"

// Turns what a recording left behind into runs: one, or one for each rank of a distributed job.
// Whatever the bytes are, these give runs or throw Error.
namespace warpsight::spool {

std::vector<Run> read_streams(std::span<const std::string_view> streams, Progress& progress);

// For streams that are joined end to end, as `cat` joins them. A fuzzer starts here.
std::vector<Run> read_spool(std::string_view bytes, Progress& progress);

}  // namespace warpsight::spool
