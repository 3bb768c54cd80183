#include "analysis/names/class_rules.h"

#include <algorithm>
#include <set>
#include <string>
#include <vector>

#include <fmt/core.h>

#include "analysis/names/kernel_classes.h"
#include "analysis/names/short_name.h"
#include "base/error.h"
#include "base/name_filter.h"
#include "base/text.h"

namespace warpsight {
namespace {

struct Rule {
  NameFilter pattern;
  std::string_view of_class;
};

std::vector<Rule>& rules() {
  static std::vector<Rule> all;
  return all;
}

// One of our classes however it is capitalised, or else a copy that outlives the rule.
std::string_view class_named(std::string_view name) {
  for (const std::string_view ours : kKernelClasses) {
    if (to_lower(ours) == to_lower(name)) return ours;
  }
  static std::set<std::string> names;
  return *names.emplace(name).first;
}

Rule parse_rule(std::string_view line) {
  constexpr std::size_t kLongestClass = 80;
  if (contains(line, {"\0", 1}) || valid_utf8(line) != line) throw Error("it is not UTF-8 text");
  const std::size_t arrow = line.find("->");
  if (arrow == std::string_view::npos) throw Error("a rule is written as PATTERN -> CLASS");
  const std::string_view pattern = trim(line.substr(0, arrow));
  const std::string_view name = trim(line.substr(arrow + 2));
  if (pattern.empty()) throw Error("there is no pattern before ->");
  if (name.empty()) throw Error("there is no class after ->");
  if (name.size() > kLongestClass)
    throw Error(fmt::format("the name of the class is longer than {} bytes", kLongestClass));
  if (std::ranges::any_of(name, [](unsigned char c) { return c < 0x20 || c == 0x7F; }))
    throw Error("the name of the class holds a control character");
  return {NameFilter(std::string(pattern)), class_named(name)};
}

}  // namespace

void set_class_rules(std::string_view text) {
  std::vector<Rule> parsed;
  for (int number = 1; !text.empty(); ++number) {
    const std::size_t end = std::min(text.find('\n'), text.size());
    const std::string_view line = trim(text.substr(0, end));
    text.remove_prefix(std::min(end + 1, text.size()));
    if (line.empty() || line.starts_with('#')) continue;
    try {
      parsed.push_back(parse_rule(line));
    } catch (const Error& error) {
      throw Error(fmt::format("line {}: {}", number, error.what()));
    }
  }
  rules() = std::move(parsed);
}

bool has_class_rules() {
  return !rules().empty();
}

std::optional<std::string_view> class_by_rule(std::string_view kernel_name) {
  if (rules().empty()) return std::nullopt;
  // Users copy a name from wherever they saw it.
  const std::string shortened = short_name(kernel_name, Kind::Kernel);
  const std::string demangled = demangle(kernel_name);
  for (const Rule& rule : rules()) {
    if (rule.pattern.accepts(kernel_name) || rule.pattern.accepts(shortened) ||
        rule.pattern.accepts(demangled))
      return rule.of_class;
  }
  return std::nullopt;
}

}  // namespace warpsight
