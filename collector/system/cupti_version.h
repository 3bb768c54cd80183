#pragma once

#include <cstdint>

namespace warpsight {

// Whether we can read the records of a libcupti with this version. CUDA 12 counts from 18. From
// CUDA 13 the number reads as 130200 for 13.2.
constexpr bool is_known_cupti(std::uint32_t version) {
  return version >= 18 && version < 140'000;
}

}  // namespace warpsight
