#pragma once

#include <memory>

#include "analysis/memory/memory_change.h"
#include "analysis/memory/memory_profile.h"
#include "report/document/document.h"

namespace warpsight {

struct MemoryRequest {
  MemoryGrouping by = MemoryGrouping::Line;
  MaybeNanos moment;                // In place of the peak.
  std::optional<std::size_t> pool;  // The only one to go into.
};

Document memory_document(const MemoryProfile& profile, const MemoryRequest& request,
                         const ReportOptions& options);
std::string memory_report(const std::vector<MemoryProfile>& runs, std::size_t first_index,
                          const MemoryRequest& request, const ReportOptions& options);

// The part of a comparison's page that is about memory.
void add_memory_change(Document& page, const MemoryChange& change);

}  // namespace warpsight
