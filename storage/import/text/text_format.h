#pragma once

#include "storage/import/core/importer.h"

namespace warpsight {

// Takes whatever the formats before it leave, and searches it for the tables of all known tools.
// docs/text-inputs.md describes what is read, and how the folders here share the work.
Format text_format();

}  // namespace warpsight
