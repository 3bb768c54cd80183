#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace warpsight {

// A kernel's name without namespaces, template arguments and parameters. Tools spell those in
// different ways, and agree on this.
struct FunctionName {
  std::string text;
  bool cut_off = false;
};

FunctionName function_name(std::string_view kernel);

// A POSIX shell command that has Nsight Compute profile the launch of `function` that follows
// `skip` others. Whatever the name holds, it is one word to the shell and literal text to ncu.
std::string ncu_command(const FunctionName& function, std::int64_t skip,
                        std::optional<std::int64_t> device = {});

}  // namespace warpsight
