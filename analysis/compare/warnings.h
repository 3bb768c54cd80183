#pragma once

#include <vector>

#include "analysis/compare/equal_work.h"

namespace warpsight {

// The reasons to doubt that two sides can be compared, the gravest first.
std::vector<Comparison::Warning> comparability_warnings(const Sides& sides, const Samples& samples,
                                                        const WorkCheck& work, bool is_unrelated);

}  // namespace warpsight
