#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "analysis/index/gpu_activity.h"
#include "analysis/roofline/gpu_models.h"
#include "storage/model/run.h"

// Which limits hold for a device. docs/reference/gpus.md has the rules.
//
// The user gives limits as a model's name, figures, or both: "A100 80GB", "bf16=250
// bandwidth=1800". Figures alone change those of the model that was found.
namespace warpsight {

struct ChosenGpu {
  GpuPeaks peaks;
  std::string note;  // How it was told, or why it is not known. Empty if its name says it.

  bool operator==(const ChosenGpu&) const = default;
};

// `given` may be empty. Throws Error if it is not valid.
ChosenGpu choose_gpu(const Device& device, std::string_view given = {});
void check_gpu_limits(std::string_view given);

// The GPUs of a run that have the same limits.
struct GpuKind {
  ChosenGpu gpu;
  std::vector<StreamTracks> streams;  // For each of them.
};
// The run must have a timeline.
std::vector<GpuKind> gpu_kinds(const Run& run, std::string_view given);

// Puts the user's limits in force for the process, a line each: PART OF A NAME -> LIMITS. Call it
// before any analysis. Throws Error with the number of a bad line.
void set_gpu_rules(std::string_view text);
bool has_gpu_rules();

}  // namespace warpsight
