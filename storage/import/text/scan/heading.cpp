#include "storage/import/text/scan/heading.h"

#include <algorithm>

#include "base/text.h"
#include "storage/import/text/values/numbers.h"
#include "storage/import/text/values/pattern.h"
#include "storage/import/text/values/words.h"

namespace warpsight::text {
namespace {

std::string_view undecorated(std::string_view line) {
  line = strip(line, " \t#=*-~:,;\"`|>");
  return starts_with_any(line, "<b>|<summary>")
             ? line.substr(0, line.rfind("</")).substr(line.find('>') + 1)
             : line;
}

// An unbroken rule. A table's own has gaps between its columns.
bool is_banner(std::string_view line) {
  return line.size() >= 3 && contains("-=*#~", line.substr(0, 1)) &&
         strip(line, line.substr(0, 1)).empty();
}

bool is_marked(const std::vector<std::string_view>& above, std::size_t at) {
  static const Pattern marked(R"((?i)^#+ |^(?:==|--|\*\*|##).*(?:==|--|\*\*|##):?$|^<summary>|)"
                              R"(\b(?:before|after|baseline|optimi[sz]ed)\b)");
  if (marked.occurs_in(above[at])) return true;
  // A rule right above the table may be the table's, so there it takes one on each side.
  const bool underlined = at > 0 && is_banner(above[at - 1]);
  const bool overlined = at + 1 < above.size() && is_banner(above[at + 1]);
  return underlined && (overlined || above[at - 1].size() <= above[at].size() + 2);
}

}  // namespace

bool could_be_label(std::string_view line) {
  static const Pattern chatter(
      R"((?i)^(?:```|~~~|\.\. |==\w+==|==== |\[\d+/\d+\]|\[\d+\] \S+@|STAGE:|sep=|top \d+ events|)"
      R"(generat|process(?:ing|ed) |export|skipped|notice|using |</?(?:pre|code|details))|)"
      R"(warn|\d\d:\d\d:\d\d|\$ |➜|\d%\||[.!?]$|\w,$|statistics|summary \(|\(\w+_(?:sum|trace)\))");
  constexpr std::size_t kLongest = 120;
  const std::string_view text = undecorated(line);
  return text.size() <= kLongest &&
         std::ranges::any_of(text, [](char c) { return is_letter(c) || !is_ascii(c); }) &&
         line.size() < 2 * kLongest && longest_run_of_numbers(text) < 5 &&
         !chatter.occurs_in(line.starts_with("====") && line.ends_with("==") ? text : line);
}

Heading find_heading(const std::vector<std::string_view>& above) {
  Heading nearest;
  for (std::size_t at = 0; at < above.size(); ++at) {
    if (!could_be_label(above[at])) continue;
    if (is_marked(above, at)) return {std::string(undecorated(above[at])), true};
    const bool is_result = is_digit(above[at][0]) || longest_run_of_numbers(above[at]) > 2;
    if (nearest.text.empty() && !is_result) nearest.text = undecorated(above[at]);
  }
  return nearest;
}

}  // namespace warpsight::text
