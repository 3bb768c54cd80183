#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "storage/model/ids.h"

namespace warpsight::collector {

// What one capture is to hold: `steps`, `duration` or `last`.
struct CaptureRequest {
  std::optional<std::int64_t> steps;
  std::optional<std::int64_t> first_step;  // Counted from 1. Else the first steady one.
  MaybeNanos duration;                     // From now.
  MaybeNanos last;                         // Up to now.
};

// The stretch that a program has chosen of itself, once that is over.
struct Block {
  Interval time;  // On CLOCK_MONOTONIC.
  std::string note;
};

// Throws Error if it asks for nothing, for two things, or for none of something.
void check_request(const CaptureRequest& request);

}  // namespace warpsight::collector
