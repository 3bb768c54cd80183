#pragma once

#include "storage/import/core/importer.h"

namespace warpsight {

// Files that Warpsight knows and cannot read. Reading one throws, with how to convert or fetch it.
Format known_unreadable_format();

// Any other file that is not text. It goes before the text formats, which accept anything, and
// after JSON, which may hold stray bytes.
Format unknown_binary_format();

}  // namespace warpsight
