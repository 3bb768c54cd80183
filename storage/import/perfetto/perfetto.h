#pragma once

#include "storage/import/core/importer.h"

// Perfetto's protobuf traces. Field numbers are those of its protos/perfetto/trace.
namespace warpsight::perfetto {

Format format();

}  // namespace warpsight::perfetto
