#pragma once

#include <string>
#include <string_view>

#include "analysis/names/tell_apart.h"

namespace warpsight {

// The `name` that these functions take is demangled.

// What the kernel does, and to which type: "elementwise_kernel<MulFunctor, bf16>".
std::string short_kernel_name(std::string_view name);

// All that could set the kernel apart from another, the most telling first: template arguments,
// then parameters, then namespaces.
Words kernel_words(std::string_view name);

}  // namespace warpsight
