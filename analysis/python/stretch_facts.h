#pragma once

#include <string>
#include <vector>

#include "analysis/index/track_names.h"
#include "analysis/python/python_index.h"
#include "storage/model/summary.h"

namespace warpsight {

// What Python did in one stretch of a thread's time, for its details.
struct StretchFacts {
  bool is_python = true;           // Other profilers sample native code.
  std::string text;                // Whole sentences. Empty if nothing is known of that time.
  std::vector<Attribute> totals;   // How long it ran and waited.
  std::vector<Attribute> lines;    // The user's lines with the most time.
  std::vector<std::string> stack;  // The most common one, innermost frame first.
};

StretchFacts facts_of_stretch(const PythonIndex& index, ThreadId thread, Interval span);

// "main thread", "data loader" or the thread's own name, with its number as the note.
Caption sampled_thread_caption(const PythonIndex& index, ThreadId id);

}  // namespace warpsight
