#pragma once

#include <string>
#include <string_view>

#include "storage/model/kind.h"

// Ever looser forms of a name. Two rows match if one of these is equal.
namespace warpsight {

// The name demangled, and without "aten::", which old tables leave out.
std::string plain_name(std::string_view name, Kind kind);

// What is left of a name that a table cut short, or nothing if it is whole.
std::string_view stem_of(std::string_view name);

// A key that is equal for all the ways in which tools spell one kernel: <4>, <int=4> and <(int)4>.
std::string spelling_of(std::string_view name, Kind kind);

// The name without tile sizes, vector widths, layouts, data types and generated numbers. The
// functor stays.
std::string family_of(std::string_view name, Kind kind);

// The words of a name in lower case, each between underscores: "_rms_norm_".
std::string words_in(std::string_view name);

}  // namespace warpsight
