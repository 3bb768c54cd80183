#include "analysis/path/changes.h"

#include <fmt/ranges.h>

#include "base/error.h"
#include "base/name_filter.h"
#include "base/shell_word.h"
#include "storage/model/stacks.h"

namespace warpsight {
namespace {

// RE2's own quoting would also put a backslash before each colon and space.
std::string as_pattern(std::string_view text) {
  std::string pattern;
  for (const char c : text) {
    if (std::string_view(R"(\.+*?()|[]{}^$)").find(c) != std::string_view::npos) pattern += '\\';
    pattern += c;
  }
  return pattern;
}

}  // namespace

std::string target_named(std::string_view name, Kind kind) {
  return "^" + as_pattern(kind == Kind::Python ? parse_frame(name).function : name) + "$";
}

std::string target_of_line(std::string_view file, std::int64_t line) {
  return fmt::format("{}:{}$", as_pattern(file), line);
}

std::string target_of_layer(std::string_view path_or_class) {
  return std::string(kLayerPrefix).append(path_or_class);
}

std::string target_of_class(std::string_view name) {
  return std::string(kClassPrefix).append(name);
}

void check_target(const std::string& target) {
  if (target.empty() || target == kLayerPrefix || target == kClassPrefix)
    throw Error("'" + target + "' names nothing: give a pattern, layer:PATH or class:NAME");
  if (!target.starts_with(kLayerPrefix) && !target.starts_with(kClassPrefix)) {
    [[maybe_unused]] const NameFilter valid(target);
  }
}

std::string options_for(const Changes& changes) {
  std::vector<std::string> options;
  options.reserve(changes.speed_ups.size());
  for (const auto& [target, times] : changes.speed_ups) {
    options.push_back(times == kRemoved
                          ? "--remove " + shell_argument(target)
                          : "--speed-up " + shell_argument(fmt::format("{}={:g}", target, times)));
  }
  if (changes.gpu_speed) options.push_back(fmt::format("--gpu-speed {:g}", *changes.gpu_speed));
  for (const auto& [is_wanted, flag] : {std::pair(changes.graphs, "--graphs"),
                                        {changes.overlap, "--overlap"},
                                        {changes.no_stragglers, "--no-stragglers"},
                                        {changes.roofline, "--roofline"}}) {
    if (is_wanted) options.emplace_back(flag);
  }
  return fmt::to_string(fmt::join(options, " "));
}

}  // namespace warpsight
