#pragma once

#include <string_view>

#include "storage/import/text/table/row.h"
#include "storage/model/summary.h"

namespace warpsight::text {

// The kind of a row that is known to be GPU work.
Kind gpu_work_kind(std::string_view name);

// "cudaMalloc", "cuInit", "hipMemcpy", "urEnqueueKernelLaunch".
bool is_api_name(std::string_view name);

// A row of nvprof or nsys, with `total` in the fields that its kind calls for, and the statistics
// of its calls from the columns "calls", "min", "med" and "max".
SummaryRow timed_row(const Row& row, Kind kind, MaybeNanos total);

}  // namespace warpsight::text
