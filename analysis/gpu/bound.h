#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "base/ids.h"

namespace warpsight {

// What limits a run.
enum class Bound : std::uint8_t {
  Compute,
  Communication,
  Copies,
  Launching,
  Host,
  DataLoading,
  SetUp,
  Unknown,
};

constexpr std::string_view bound_code(Bound bound) {
  constexpr std::array<std::string_view, 8> kCodes = {"compute",   "communication", "copies",
                                                      "launching", "host",          "data_loading",
                                                      "set_up",    "unknown"};
  return kCodes[index_of(bound)];
}

}  // namespace warpsight
