#pragma once

#include <vector>

#include "storage/import/core/importer.h"

namespace warpsight {

// In the order in which they are tried. To add a format, add it to this list.
std::vector<Format> built_in_formats();

}  // namespace warpsight
