#pragma once

#include "storage/import/core/input.h"
#include "storage/import/snapshot/pickle.h"

namespace warpsight::pickle {

// Of the protocols 2 to 5.
bool is_pickle(std::string_view head);

// Reads one pickle into `store`, and returns its value. Throws NotAProfile, with the name, for
// anything but a plain value, and Error for damage.
Value unpickle(Input& input, Store& store);

}  // namespace warpsight::pickle
