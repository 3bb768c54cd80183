#pragma once

#include <cstdint>
#include <string_view>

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

std::string_view bound_code(Bound bound);

}  // namespace warpsight
