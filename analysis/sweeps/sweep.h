#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/run/analysed_run.h"
#include "analysis/sweeps/heat_map.h"

namespace warpsight {

// Runs of one program over a range of workloads. Every list of values has one for each run.
struct Sweep {
  struct Parameter {
    std::string name;
    std::vector<double> values;
  };
  struct Series {
    std::string name;
    std::vector<MaybeNanos> values;
    bool is_gpu_time = false;
  };

  std::string headline;
  std::vector<std::string> workloads;  // "B1 S128 H8"
  std::vector<Parameter> parameters;   // Only those that vary.
  std::vector<Series> metrics;         // Measurements, then GPU, wall and self CPU time.
  HeatMap ops;                         // Self time, with the runs in order of their total.
};

// The numbers in "cuda_B1_S128" or "batch=8, lr=0.5", in order.
std::vector<std::pair<std::string, double>> label_parameters(std::string_view label);

// The runs as a sweep, if there are three or more and their labels share a parameter that varies.
std::optional<Sweep> sweep_of(const std::vector<AnalysedRunPtr>& runs);

}  // namespace warpsight
