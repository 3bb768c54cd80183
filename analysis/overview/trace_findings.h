#pragma once

#include <vector>

#include "analysis/overview/overview.h"

// The findings that need a timeline. They come unranked, however small.
namespace warpsight {

struct GpuWork {
  std::vector<EventId> events;  // In order of start. Never empty.
  GpuLayers layers;
};

std::vector<Finding> gpu_findings(const Run& run, const HostActivity& host, const GpuOverview& gpu,
                                  const GpuWork& work);

// For a trace with no GPU work.
std::vector<Finding> host_findings(const Timeline& timeline, const HostActivity& host);

}  // namespace warpsight
