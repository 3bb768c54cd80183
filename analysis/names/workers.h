#pragma once

#include <string_view>

namespace warpsight {

// What a thread is for, "autograd" or "data loader", if its own name or that of one of its events
// tells. Otherwise nothing.
std::string_view worker_by_name(std::string_view name);

}  // namespace warpsight
