#pragma once

#include "storage/build/any_timeline.h"

// Lets one writer take a RunPtr or a SpilledRun.
namespace warpsight::db {

inline const Run& description_of(const RunPtr& run) {
  return *run;
}
inline const Run& description_of(const SpilledRun& spilled) {
  return spilled.run;
}

// Null if it has none.
inline const Timeline* timeline_of(const RunPtr& run) {
  return run->timeline ? &*run->timeline : nullptr;
}
inline const SpilledTimeline* timeline_of(const SpilledRun& spilled) {
  return &spilled.timeline;
}

}  // namespace warpsight::db
