#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "analysis/names/decoration.h"
#include "base/text.h"

namespace warpsight {

// A function, type or constant within a demangled name. The views point into that name.
struct Term {
  // Without namespaces. A lambda goes by the function or class that it stands in. A constant is its
  // value, whether it was spelled "4", "4ul", "(int)4" or "int=4".
  std::string_view name;
  std::string_view scope;        // The nearest namespace that says something.
  std::vector<Term> arguments;   // Of all the templates in the qualified name.
  std::vector<Term> parameters;  // Of the function, or of the innermost lambda.
  bool is_constant = false;
  bool is_lambda = false;
  bool is_pointer = false;
  bool name_cut_off = false;
  bool arguments_cut_off = false;
};

// Takes apart a C++ function's name as GCC, LLVM, nvprof or Nsight print it, whole or cut off.
// Empty if the name is not C++, as with Triton's and cuBLAS's kernels.
std::optional<Term> parse_cpp_name(const BareName& name);

constexpr bool is_word_character(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_' ||
         c == '$' || !is_ascii(c);
}

}  // namespace warpsight
