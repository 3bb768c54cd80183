#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace warpsight {

// A C++ name over several lines: a list in brackets that does not fit in `width` gets a line for
// each of its items. Only blanks and line feeds are added or removed.
std::string indented_name(std::string_view name, std::size_t width);

}  // namespace warpsight
