#pragma once

#include "storage/import/core/importer.h"

// Profiles that are JSON, but no Chrome traces.
namespace warpsight {

// The trees of Triton's Proton (.hatchet).
Format proton_format();
// What trtexec writes with --exportProfile and --exportTimes.
Format trtexec_format();
// The stacks of speedscope, which py-spy writes.
Format speedscope_format();

}  // namespace warpsight
