#pragma once

#include <string_view>

#include "analysis/names/cpp_name.h"

namespace warpsight {

// The short spelling of a number type, the same for every library: "bf16" for c10::BFloat16 and
// __nv_bfloat16. Empty for any other term.
std::string_view data_type_name(const Term& term);

// The type of the data that a kernel or functor works on, from its template arguments or a lambda's
// parameters. Empty if it names none.
std::string_view data_type_of(const Term& term);

}  // namespace warpsight
