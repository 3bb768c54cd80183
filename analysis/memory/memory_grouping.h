#pragma once

#include <cstdint>

namespace warpsight {

// What blocks of memory are summed by.
enum class MemoryGrouping : std::uint8_t { Line, Kind, Layer, Op };

}  // namespace warpsight
