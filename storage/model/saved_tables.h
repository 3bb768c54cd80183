#pragma once

#include <array>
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

struct SummaryNumber {
  const char* key;
  std::optional<std::int64_t> SummaryRow::*member;
};
// The numbers of a summary's row. The table `summary_row` has columns of these names, in this
// order.
inline constexpr std::array<SummaryNumber, 13> kSummaryNumbers = {{
    {"calls", &SummaryRow::calls},
    {"cpu_self_ns", &SummaryRow::cpu_self},
    {"cpu_total_ns", &SummaryRow::cpu_total},
    {"gpu_self_ns", &SummaryRow::gpu_self},
    {"gpu_total_ns", &SummaryRow::gpu_total},
    {"min_ns", &SummaryRow::min},
    {"median_ns", &SummaryRow::median},
    {"max_ns", &SummaryRow::max},
    {"cpu_memory_self_bytes", &SummaryRow::cpu_memory_self},
    {"cpu_memory_total_bytes", &SummaryRow::cpu_memory_total},
    {"gpu_memory_self_bytes", &SummaryRow::gpu_memory_self},
    {"gpu_memory_total_bytes", &SummaryRow::gpu_memory_total},
    {"flops", &SummaryRow::flops},
}};

// The run's metrics, measurements and summary as top-level members, as far as it has them.
std::vector<JsonMember> tables_as_members(const Run& run);

// Moves what tables_as_members() wrote from the run's metadata back to its tables.
void restore_tables(Run& run);

}  // namespace warpsight
