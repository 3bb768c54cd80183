#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "storage/model/kind.h"

namespace warpsight {

// The C++ name behind a mangled one. Any other name is returned as it is. Of a name that is cut
// off, it gives what is there and then "...".
std::string demangle(std::string_view name);

// A name for people. For a kernel: demangled, with its functor and data type, and without
// namespaces and parameters.
std::string short_name(std::string_view name, Kind kind);

struct NameOfKind {
  std::string_view name;
  Kind kind = Kind::Other;
};

// Short names for a whole table, in the same order. Different kernels get different short names:
// where two would be the same, each gains what sets it apart. A kernel's mangled and demangled
// names count as one.
std::vector<std::string> short_names(std::span<const NameOfKind> names);

}  // namespace warpsight
