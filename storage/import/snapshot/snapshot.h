#pragma once

#include "storage/import/core/importer.h"

namespace warpsight {

// What torch.cuda.memory._dump_snapshot() writes, or a pickle of torch.cuda.memory_snapshot().
Format memory_snapshot_format();

}  // namespace warpsight
