#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "storage/model/run.h"

// A run that was recorded for a comparison remembers its side in its metadata.
namespace warpsight {

inline constexpr std::string_view kSideKey = "warpsight_side";
inline constexpr std::string_view kBeforeSide = "before";
inline constexpr std::string_view kAfterSide = "after";

// kBeforeSide or kAfterSide, or empty if the run has none.
std::string recorded_side(const Run& run);
std::vector<RunPtr> runs_recorded_as(const std::vector<RunPtr>& runs, std::string_view side);
// Whether every run has a side, and both sides have a run.
bool have_recorded_sides(const std::vector<RunPtr>& runs);

}  // namespace warpsight
