#pragma once

#include <string_view>

namespace warpsight::collector {

// Follows the output's name, with any letters for the Xs.
inline constexpr std::string_view kSpoolEnding = ".spool-XXXXXX";
inline constexpr std::string_view kJobFile = "job";
// Made as the recorder turns to saving. One that was killed leaves none.
inline constexpr std::string_view kEndFile = "ended";

}  // namespace warpsight::collector
