#pragma once

#include "storage/import/core/importer.h"

namespace warpsight {

// Zip and tar archives of any other input, and files under xz or bzip2. Gives the runs of all the
// members, in the order of their names.
Format archives_format();

}  // namespace warpsight
