#include "storage/import/text/scan/recent_lines.h"

#include <algorithm>

#include "base/text.h"

namespace warpsight::text {

void RecentLines::add(std::string_view line, bool in_table) {
  // Too long for any heading, so the cut never shows.
  constexpr std::size_t kKept = 400;
  Entry& entry = ring_[count_++ & (ring_.size() - 1)];
  entry.text.assign(line.substr(0, kKept));
  entry.in_table = in_table;
}

std::vector<std::string_view> RecentLines::above(const Wrapper& wrapper) const {
  constexpr std::size_t kReach = 40;
  std::vector<std::string_view> lines;
  for (std::size_t back = 1; back <= std::min(count_, ring_.size()) && lines.size() < kReach;
       ++back) {
    const Entry& entry = ring_[(count_ - back) & (ring_.size() - 1)];
    if (wrapper.is_from_another(entry.text)) continue;
    if (entry.in_table) break;
    lines.push_back(trim(wrapper.unwrap(entry.text).value_or(entry.text)));
  }
  return lines;
}

}  // namespace warpsight::text
