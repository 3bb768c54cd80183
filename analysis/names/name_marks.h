#pragma once

#include <algorithm>
#include <initializer_list>
#include <string_view>

#include "base/text.h"

namespace warpsight {

inline bool contains_any(std::string_view name, std::initializer_list<std::string_view> marks) {
  return std::ranges::any_of(marks, [name](std::string_view mark) { return contains(name, mark); });
}

}  // namespace warpsight
