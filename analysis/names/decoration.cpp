#include "analysis/names/decoration.h"

#include "base/text.h"

namespace warpsight {
namespace {

bool remove_ending(std::string_view& text, std::string_view ending) {
  if (text.size() <= ending.size() || !text.ends_with(ending)) return false;
  text.remove_suffix(ending.size());
  return true;
}

}  // namespace

BareName without_decoration(std::string_view name) {
  name = trim(name);
  const std::size_t bracket = name.ends_with(']') ? name.rfind(" [") : std::string_view::npos;
  if (bracket != std::string_view::npos) {
    const std::string_view note = name.substr(bracket + 2, name.size() - bracket - 3);
    if (parse_integer(note) || note.starts_with("clone ")) name = trim(name.substr(0, bracket));
  }
  if (!remove_ending(name, ".kd")) remove_ending(name, " (.kd)");
  const bool cut_off = remove_ending(name, "...") || remove_ending(name, "…");
  return {name, cut_off};
}

}  // namespace warpsight
