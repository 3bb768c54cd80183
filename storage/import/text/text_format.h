#pragma once

#include "storage/import/core/importer.h"

namespace warpsight {

// Takes whatever the formats before it leave, and searches it for the tables of all known tools.
// docs/reference/text-inputs.md describes what is read, and docs/internals.md the folders here.
Format text_format();

}  // namespace warpsight
