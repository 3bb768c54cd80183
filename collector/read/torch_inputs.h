#pragma once

#include "collector/read/cursor.h"
#include "storage/model/typed_args.h"

namespace warpsight::spool {

// Writes the Input words that are left of `record` as PyTorch's traces have them.
void write_inputs(Record record, ArgsWriter& args);

}  // namespace warpsight::spool
