#pragma once

#include <memory>
#include <string_view>

#include "storage/import/text/tools/ncu_report.h"

namespace warpsight::text {

// Reads the sections below the line that names a kernel. If that line was cut away, the block
// starts at a table's `header`.
std::unique_ptr<Block> make_ncu_text(Wrapper wrapper, NcuReport& report,
                                     std::string_view header = {});

}  // namespace warpsight::text
