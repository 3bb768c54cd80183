#pragma once

#include <vector>

#include "storage/build/run_builder.h"

namespace warpsight::chrome {

// Reads the top-level members "samples" and "stackFrames", and takes them out of the list.
void read_stack_samples(RunBuilder& builder, std::vector<JsonMember>& top_level);

}  // namespace warpsight::chrome
