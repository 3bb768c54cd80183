#include "analysis/kernels/ncu_command.h"

#include <fmt/core.h>

#include "analysis/names/cpp_name.h"
#include "analysis/names/short_name.h"
#include "base/text.h"

namespace warpsight {
namespace {

// For use between single quotes. A quote, a control character or a byte beyond ASCII becomes a
// wildcard, so that the command holds nothing that a shell, a terminal or a locale could misread.
std::string literal_pattern(std::string_view text) {
  std::string pattern;
  bool after_wildcard = false;
  for (const char c : text) {
    const bool is_odd = static_cast<unsigned char>(c) < ' ' ||
                        static_cast<unsigned char>(c) > '~' || c == '\'' || c == '\\';
    if (!is_odd) pattern.append(contains("^$.|?*+()[]{}", {&c, 1}) ? "\\" : "") += c;
    if (is_odd && !after_wildcard) pattern += ".+";
    after_wildcard = is_odd;
  }
  return pattern;
}

}  // namespace

FunctionName function_name(std::string_view kernel) {
  const std::string demangled = demangle(kernel);
  const BareName bare = without_decoration(demangled);
  const std::optional<Term> term = parse_cpp_name(bare);
  if (!term || term->name.empty()) return {std::string(bare.text), bare.cut_off};
  return {std::string(term->name), term->name_cut_off};
}

std::string ncu_command(const FunctionName& function, std::int64_t skip,
                        std::optional<std::int64_t> device) {
  return fmt::format(
      "ncu --set full {}--kernel-name-base function --kernel-name 'regex:^{}{}' --launch-skip {} "
      "--launch-count 1 YOUR_PROGRAM",
      device ? fmt::format("--devices {} ", *device) : "", literal_pattern(function.text),
      function.cut_off ? "" : "$", skip);
}

}  // namespace warpsight
