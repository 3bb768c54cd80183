#pragma once

#include <functional>
#include <string_view>

#include "storage/model/progress.h"
#include "storage/model/run.h"

namespace warpsight {

// Writes a run that has a timeline as Chrome JSON in PyTorch's dialect, a piece at a time.
// Perfetto opens the result, and importing it gives the same figures.
void write_chrome_json(const Run& run, const std::function<void(std::string_view)>& write,
                       Progress& progress);

}  // namespace warpsight
