#include "analysis/compare/row_detail.h"

#include <algorithm>
#include <map>

#include <fmt/ranges.h>

#include "base/units.h"
#include "storage/model/typed_args.h"

namespace warpsight {
namespace {

constexpr std::array<std::string_view, 9> kSettingTitles = {
    "Grid",  "Block",  "Registers",    "Shared memory", "Occupancy (%)",
    "Bytes", "Stream", "Input shapes", "Input types"};

using Counts = std::map<std::string, std::size_t>;

std::string most_common(const Counts& counts) {
  if (counts.empty()) return {};
  const std::string& value =
      std::ranges::max_element(counts, {}, &Counts::value_type::second)->first;
  return counts.size() == 1 ? value : fmt::format("{} and {} more", value, counts.size() - 1);
}

std::string setting_text(const IntegerList& sizes) {
  return sizes.empty() ? "" : fmt::format("[{}]", fmt::join(sizes, ","));
}
std::string setting_text(MaybeInteger number) {
  return number ? std::to_string(*number) : "";
}
std::string setting_text(JsonList list) {
  std::erase(list.text, '"');
  return std::move(list.text);
}
std::string size_text(MaybeInteger bytes) {
  return bytes ? format_bytes(*bytes) : "";
}

// How often each setting has each value. Making text is slow, so a long list is sampled.
std::array<Counts, kSettingTitles.size()> count_values(const Timeline& timeline,
                                                       const std::vector<const Item*>& items) {
  constexpr std::size_t kMostRead = 3000;
  ArgsReader<LaunchArgs> launches(timeline);
  ArgsReader<TransferArgs> transfers(timeline);
  ArgsReader<StreamArgs> streams(timeline);
  ArgsReader<InputArgs> ops(timeline);
  std::array<Counts, kSettingTitles.size()> counts;
  for (std::size_t i = 0; i < items.size(); i += items.size() / kMostRead + 1) {
    const Item& item = *items[i];
    const LaunchArgs& launch = launches.of(item.event);
    const InputArgs inputs = item.op == kNoEvent ? InputArgs() : ops.of(item.op);
    const std::array<std::string, kSettingTitles.size()> values = {
        setting_text(launch.grid),
        setting_text(launch.block),
        setting_text(launch.registers),
        size_text(launch.shared_memory),
        setting_text(launch.occupancy),
        size_text(transfers.of(item.event).bytes),
        setting_text(streams.of(item.event).stream),
        setting_text(inputs.shapes),
        setting_text(inputs.types)};
    for (std::size_t k = 0; k < values.size(); ++k) {
      if (!values[k].empty()) ++counts[k][values[k]];
    }
  }
  return counts;
}

}  // namespace

RowDetail detail_of(const Matching& matching, const RowChange& row) {
  RowDetail detail;
  detail.launch.resize(kSettingTitles.size());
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
    for (std::size_t k = 0; k < kSettingTitles.size(); ++k) {
      detail.launch[k].title = kSettingTitles[k];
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
