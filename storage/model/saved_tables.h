#pragma once

#include <string_view>
#include <vector>

#include "storage/model/run.h"

// What Chrome JSON has no place for, in the form that an export writes and an import reads.
namespace warpsight {

// A metadata event which says that its thread is a further lane of the thread `args.tid`.
inline constexpr std::string_view kLaneEvent = "warpsight_lane_of";
// Metadata events that each hold one entry of a timeline's lists.
inline constexpr std::string_view kCallSiteEvent = "warpsight_call_site";
inline constexpr std::string_view kSampleEvent = "warpsight_sample";
inline constexpr std::string_view kAllocationEvent = "warpsight_allocation";
inline constexpr std::string_view kDependencyEvent = "warpsight_dependency";

// The run's metrics, measurements and summary as top-level members, as far as it has them.
std::vector<JsonMember> tables_as_members(const Run& run);

// Moves what tables_as_members() wrote from the run's metadata back to its tables.
void restore_tables(Run& run);

}  // namespace warpsight
