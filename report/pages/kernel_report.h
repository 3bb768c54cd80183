#pragma once

#include "analysis/kernels/kernel_profile.h"
#include "analysis/steps/scope.h"
#include "base/name_filter.h"
#include "report/pages/reports.h"
#include "report/tables/kernel_metrics.h"

namespace warpsight {

struct KernelDrillDown {
  KernelProfile profile;
  KernelMetrics::Found metrics;
};

// The kernels of one run that match a pattern, the most time first.
struct RunKernels {
  std::size_t index = 0;
  RunPtr run;
  std::size_t matches = 0;  // Of which `kernels` may be the first few.
  std::vector<KernelDrillDown> kernels;
};

// Throws Error if no run has a kernel that matches. `measured` are further runs with metrics.
std::vector<RunKernels> find_kernels(const std::vector<RunPtr>& runs, std::size_t first_index,
                                     const NameFilter& filter, const Scope& scope,
                                     std::vector<RunPtr> measured, const ReportOptions& options);

Document kernel_document(const Run& run, const KernelDrillDown& kernel,
                         const ReportOptions& options);
// In any format.
std::string kernel_report(const std::vector<RunKernels>& runs, const ReportOptions& options);

}  // namespace warpsight
