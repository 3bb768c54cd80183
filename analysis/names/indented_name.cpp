#include "analysis/names/indented_name.h"

#include <algorithm>
#include <vector>

namespace warpsight {
namespace {

constexpr std::size_t kShortList = 24;  // Such as "(anonymous namespace)": never worth breaking.
constexpr std::size_t kDeepestIndent = 20;

// For each opening bracket, where it closes. A name that is cut off closes at its end, and any
// other character has 0.
std::vector<std::size_t> closing_places(std::string_view name) {
  constexpr std::string_view kOpening = "<([{";
  constexpr std::string_view kClosing = ">)]}";
  std::vector<std::size_t> closes(name.size());
  std::vector<std::size_t> open;
  for (std::size_t at = 0; at < name.size(); ++at) {
    const bool is_operator = name[at] == '<' && (name.substr(0, at).ends_with("operator") ||
                                                 name.substr(0, at).ends_with("operator<"));
    if (kOpening.find(name[at]) != std::string_view::npos && !is_operator) {
      open.push_back(at);
      closes[at] = name.size();
    } else if (!open.empty() && name[at] == kClosing[kOpening.find(name[open.back()])]) {
      closes[open.back()] = at;
      open.pop_back();
    }
  }
  return closes;
}

}  // namespace

std::string indented_name(std::string_view name, std::size_t width) {
  const std::vector<std::size_t> closes = closing_places(name);
  std::vector<std::size_t> broken;  // Where each list that is being broken closes.
  std::string out;
  std::size_t line_start = 0;
  const auto new_line = [&] {
    out.erase(out.find_last_not_of(' ') + 1) += '\n';
    line_start = out.size();
    out.append(2 * std::min(broken.size(), kDeepestIndent), ' ');
  };
  for (std::size_t at = 0; at < name.size(); ++at) {
    if (!broken.empty() && broken.back() == at) {
      broken.pop_back();
      new_line();
    }
    const std::size_t length = closes[at] == 0 ? 0 : closes[at] - at + 1;
    if (length > 0 && (length <= kShortList || out.size() - line_start + length <= width)) {
      out += name.substr(at, length);
      at += length - 1;
      continue;
    }
    out += name[at];
    if (length > 0) broken.push_back(closes[at]);
    if (length == 0 && (name[at] != ',' || broken.empty())) continue;
    new_line();
    while (at + 1 < name.size() && name[at + 1] == ' ') ++at;
  }
  return out;
}

}  // namespace warpsight
