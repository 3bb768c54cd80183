#pragma once

#include <map>
#include <string>
#include <vector>

#include "analysis/run/analysed_run.h"
#include "report/tables/columns.h"

namespace warpsight {

// The readings of Nsight Compute and nvprof in some runs, to be found by a kernel's name.
class KernelMetrics {
 public:
  struct Found {
    Grid grid;         // A row for each metric, over all its launches.
    std::string note;  // How the names were matched, or why there are no rows.
  };

  explicit KernelMetrics(std::vector<RunPtr> runs);

  Found of(std::string_view kernel) const;

 private:
  struct Source {
    const Run* run = nullptr;
    std::string name;  // Demangled.
    std::string short_name;
    std::vector<const Metric*> metrics;
  };

  std::vector<RunPtr> runs_;
  std::multimap<std::string, Source> by_function_;
};

// Without the columns that are for programs, or that tell no rows apart.
Grid metrics_for_people(const Grid& metrics);

// `table` with an empty row for each kernel that only the run's metrics name.
OpTable with_measured_kernels(OpTable table, const Run& run);

}  // namespace warpsight
