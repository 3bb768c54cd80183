#pragma once

#include <cstdint>
#include <vector>

#include "storage/model/timeline.h"

// Perfetto discards a slice that starts inside another of its thread and ends after it. A run can
// hold such pairs: a sync record beside kernels, or a Python frame that opens a range.
namespace warpsight {

// Up to this time, some 13 days, microseconds in a double still tell every nanosecond.
inline constexpr Nanos kExactInDouble = Nanos{1} << 50;

// The lane of each event within its thread, such that no two slices of a lane cross. Lane 0 has all
// that fit there, with ops and GPU work first. `origin` is the time that is written for offset 0.
std::vector<std::uint32_t> slice_lanes(const Timeline& timeline, Nanos origin);

}  // namespace warpsight
