#pragma once

#include "storage/import/core/importer.h"

namespace warpsight::xplane {

// The profiles of JAX and TensorFlow (.xplane.pb).
Format format();

}  // namespace warpsight::xplane
