#include "analysis/gpu/bound.h"

#include <array>

#include "base/ids.h"

namespace warpsight {

std::string_view bound_code(Bound bound) {
  constexpr std::array<std::string_view, 8> kCodes = {"compute",   "communication", "copies",
                                                      "launching", "host",          "data_loading",
                                                      "set_up",    "unknown"};
  return kCodes[index_of(bound)];
}

}  // namespace warpsight
