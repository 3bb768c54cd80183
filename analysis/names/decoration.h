#pragma once

#include <string_view>

namespace warpsight {

struct BareName {
  std::string_view text;
  bool cut_off = false;  // It ended in "..." or U+2026.
};

// A kernel's name without what tools put after it: an ellipsis, nvprof's " [123]", AMD's ".kd".
BareName without_decoration(std::string_view name);

}  // namespace warpsight
