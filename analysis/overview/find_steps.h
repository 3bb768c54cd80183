#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/steps.h"

namespace warpsight {

enum class StepSource : std::uint8_t { None, Markers, Range, Optimizer, Repetition };
std::string_view source_code(StepSource source);

struct FoundSteps {
  StepSource source = StepSource::None;
  std::string how;  // For the reader: "marked by the profiler".
  std::vector<Step> steps;
  std::optional<ProcessId> process;  // Whose launches belong to the steps.
};

// The calls of the host range or op named `range`, if one is given. Otherwise the profiler's marks,
// the ends of Optimizer.step, or a repetition, whichever is first to give steps. Finding none is
// better than taking a model's layers for steps, so repetition needs a sign of a whole pass.
FoundSteps find_steps(const Timeline& timeline, std::string_view range = {});

// The names of ranges that could be chosen as steps, those with the most time first.
std::vector<std::string> step_range_choices(const Timeline& timeline);

}  // namespace warpsight
