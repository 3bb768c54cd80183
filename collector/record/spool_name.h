#pragma once

#include <string_view>

namespace warpsight::collector {

// Follows the output's name, with any letters for the Xs.
inline constexpr std::string_view kSpoolEnding = ".spool-XXXXXX";
inline constexpr std::string_view kJobFile = "job";

}  // namespace warpsight::collector
