#pragma once

#include <functional>
#include <string_view>

#include "base/progress.h"
#include "storage/model/run.h"

namespace warpsight {

// Writes a run that has a timeline as Chrome JSON in PyTorch's dialect, a piece at a time.
// Perfetto opens the result, and importing it gives the same figures.
void write_chrome_json(const Run& run, const std::function<void(std::string_view)>& write,
                       Progress& progress);

// Whether `head` is the start of such a trace, as far as its list of events.
bool is_exported_trace(std::string_view head);

}  // namespace warpsight
