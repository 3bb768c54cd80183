#pragma once

#include "report/pages/json_values.h"
#include "report/pages/memory_report.h"

namespace warpsight {

Json json_of_memory(const MemoryProfile& profile, std::size_t index, const MemoryRequest& request,
                    std::size_t limit);
// Null for null.
Json json_of_memory_change(const MemoryChange* change, std::size_t limit);

}  // namespace warpsight
