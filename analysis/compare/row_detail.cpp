#include "analysis/compare/row_detail.h"

#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "analysis/index/arguments.h"
#include "base/text.h"
#include "base/units.h"

namespace warpsight {
namespace {

struct Argument {
  std::string_view key;
  std::string_view title;
  bool is_of_op = false;
};

constexpr std::array<Argument, 9> kArguments = {{
    {"grid", "Grid"},
    {"block", "Block"},
    {"registers per thread", "Registers"},
    {"shared memory", "Shared memory"},
    {"est. achieved occupancy %", "Occupancy (%)"},
    {"bytes", "Bytes"},
    {"stream", "Stream"},
    {"Input Dims", "Input shapes", true},
    {"Input type", "Input types", true},
}};

using Counts = std::map<std::string, std::size_t>;

std::string most_common(const Counts& counts) {
  if (counts.empty()) return {};
  const std::string& value =
      std::ranges::max_element(counts, {}, &Counts::value_type::second)->first;
  return counts.size() == 1 ? value : fmt::format("{} and {} more", value, counts.size() - 1);
}

std::string for_people(const Argument& argument, std::string value) {
  if (const auto bytes = whole_number(value);
      bytes && (argument.key == "shared memory" || argument.key == "bytes"))
    return format_bytes(*bytes);
  std::erase(value, '"');
  return value;
}

// Reading arguments is slow, so a long list is sampled.
std::array<Counts, kArguments.size()> count_values(const Timeline& timeline,
                                                   const std::vector<const Item*>& items) {
  constexpr std::size_t kMostRead = 3000;
  std::array<Counts, kArguments.size()> counts;
  for (std::size_t i = 0; i < items.size(); i += items.size() / kMostRead + 1) {
    const std::vector<JsonMember> own = timeline.arguments(items[i]->event);
    const std::vector<JsonMember> of_op =
        items[i]->op == kNoEvent ? std::vector<JsonMember>() : timeline.arguments(items[i]->op);
    for (std::size_t k = 0; k < kArguments.size(); ++k) {
      if (const auto value = find_member(kArguments[k].is_of_op ? of_op : own, kArguments[k].key))
        ++counts[k][for_people(kArguments[k], *value)];
    }
  }
  return counts;
}

}  // namespace

RowDetail detail_of(const Matching& matching, const RowChange& row) {
  RowDetail detail;
  detail.launch.resize(kArguments.size());
  for (const std::size_t side : kSides) {
    const Timeline& timeline = matching.sequence(side).timeline();
    std::vector<const Item*> items = matching.items_of(side, row);
    for (const Item* item : items) detail.events[side].push_back(item->event);
    // A memset that goes with a kernel would blur the kernel's figures.
    std::erase_if(items, [&](const Item* item) {
      return !row.is_of_ops && timeline.kind(item->event) != row.members[side][0].kind;
    });
    for (const Item* item : items) {
      std::vector<Nanos>& durations = detail.durations[side];
      if (timeline.has_flag(item->event, kUntimed)) continue;
      if (!row.is_of_ops || item->begins_op || durations.empty()) durations.push_back(0);
      durations.back() += item->time;
    }
    std::ranges::sort(detail.durations[side]);
    const auto counts = count_values(timeline, items);
    for (std::size_t k = 0; k < kArguments.size(); ++k) {
      detail.launch[k].title = kArguments[k].title;
      detail.launch[k].values[side] = most_common(counts[k]);
    }
  }
  std::erase_if(detail.launch, [](const RowDetail::Setting& each) {
    return each.values[kBefore].empty() && each.values[kAfter].empty();
  });
  std::ranges::stable_partition(detail.launch, &RowDetail::Setting::has_changed);
  return detail;
}

}  // namespace warpsight
