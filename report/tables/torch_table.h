#pragma once

#include <string>

#include "analysis/tables/op_table.h"

namespace warpsight {

// The table in the layout of torch.profiler's key_averages().table().
std::string torch_table(const OpTable& table);

}  // namespace warpsight
