#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "base/progress.h"
#include "collector/read/stream_cursor.h"
#include "storage/model/spilled_timeline.h"

// Turns what a recording left behind into runs: one, or one for each rank of a distributed job.
// Whatever the bytes are, these give runs or throw Error.
namespace warpsight::spool {

// There is no recording, or none of it is in the part that was asked for.
class NothingRecorded : public Error {
 public:
  using Error::Error;
};

// The events that start in this range, counted from the first event of their run.
struct Part {
  MaybeNanos from;
  MaybeNanos to;

  bool is_whole() const { return !from && !to; }
};

// Reads `part` of the streams, in memory that does not grow with the number of events.
std::vector<SpilledRun> read_streams(std::span<const StreamBytes> streams, const Part& part,
                                     Scratch& scratch, Progress& progress);

}  // namespace warpsight::spool
