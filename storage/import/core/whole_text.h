#pragma once

#include <cstdint>
#include <string>

#include "storage/import/core/input.h"

namespace warpsight {

// The rest of the input. It stops early once it has more than `most` bytes.
std::string whole_text(Input& input, std::size_t most = SIZE_MAX);

}  // namespace warpsight
