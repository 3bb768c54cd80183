#include "analysis/compare/row_labels.h"

#include <algorithm>

#include <fmt/core.h>

#include "analysis/names/name_keys.h"
#include "analysis/names/short_name.h"
#include "analysis/names/shorten.h"
#include "analysis/names/tell_apart.h"
#include "base/text.h"

namespace warpsight {
namespace {

// In a label with several names, so that the first leaves room for the others.
// A template's arguments say more than its name: "vectorized...<MulFunctor, float>".
std::string abridged(std::string_view name) {
  constexpr std::size_t kRoom = 32;
  constexpr std::size_t kRoomForTemplate = 10;
  const std::size_t arguments = name.find('<');
  if (name.size() <= kRoom || arguments > kRoom)
    return shorten(name, kRoom,
                   [](std::string_view part) { return static_cast<double>(part.size()); });
  return cut_to(name.substr(0, arguments), kRoomForTemplate) +
         cut_to(name.substr(arguments), kRoom - kRoomForTemplate);
}

// "gemm_{128x64 → 64x64}_tn". Names that share little stay whole.
std::string with_arrow(std::string_view before, std::string_view after) {
  constexpr std::string_view kJoints = "_<>(), :";
  constexpr std::size_t kWorthSharing = 10;
  const auto is_joint = [&](std::size_t at) { return contains(kJoints, before.substr(at, 1)); };
  const std::size_t shorter = std::min(before.size(), after.size());
  std::size_t head = 0;
  for (std::size_t i = 0; i + 1 < shorter && before[i] == after[i]; ++i) {
    if (is_joint(i)) head = i + 1;
  }
  std::size_t tail = 0;
  for (std::size_t i = 1;
       head + i < shorter && before[before.size() - i] == after[after.size() - i]; ++i) {
    if (is_joint(before.size() - i)) tail = i;
  }
  if (head + tail < kWorthSharing) return abridged(before) + " → " + abridged(after);
  const auto middle = [&](std::string_view name) {
    return name.substr(head, name.size() - head - tail);
  };
  return fmt::format("{}{{{} → {}}}{}", before.substr(0, head), middle(before), middle(after),
                     before.substr(before.size() - tail));
}

// "a", "a + b" or "a +3".
std::string list_of(const std::vector<RowChange::Member>& members, const RowLabels& labels) {
  constexpr std::size_t kRoomForTwo = 24;
  std::string first = abridged(labels.short_name_of(members[0]));
  if (members.size() == 1) return first;
  const std::string second = labels.short_name_of(members[1]);
  if (members.size() == 2 && first.size() + second.size() <= kRoomForTwo)
    return first + " + " + second;
  return fmt::format("{} +{}", first, members.size() - 1);
}

}  // namespace

RowLabels::RowLabels(const Samples& samples) {
  for (const SteppedRun* run : runs_of(samples)) {
    for (const OpRow& row : run->analysed->table.rows)
      labels_.push_back({{row.kind, row.name}, row.short_name});
  }
  std::ranges::sort(labels_, {}, &Label::key);
  labels_.erase(std::ranges::unique(labels_, {}, &Label::key).begin(), labels_.end());
  labels_.shrink_to_fit();
  std::vector<NameOfKind> names;
  names.reserve(labels_.size());
  for (const Label& label : labels_) names.push_back({label.key.second, label.key.first});
  const std::vector<std::string> shortened = short_names(names);
  for (std::size_t i = 0; i < labels_.size(); ++i) {
    if (labels_[i].short_name != shortened[i])
      labels_[i].short_name = renamed_.emplace_back(shortened[i]);
  }
}

std::string RowLabels::short_name_of(std::string_view name, Kind kind) const {
  const std::pair key(kind, name);
  const auto known = std::ranges::lower_bound(labels_, key, {}, &Label::key);
  return std::string(known != labels_.end() && known->key == key ? known->short_name : name);
}

void RowLabels::label(RowChange& row) const {
  for (std::vector<RowChange::Member>& members : row.members)
    std::ranges::stable_sort(members, std::greater(), &RowChange::Member::time);
  const auto& [before, after] = row.members;
  const bool is_one_name = row.match == Match::Same || row.match == Match::Ambiguous;
  const bool prefers_before =
      after.empty() || (is_one_name && !before.empty() && !stem_of(*after[0].name).empty());
  const RowChange::Member& named = prefers_before ? before[0] : after[0];
  row.name = *named.name;
  row.kind = named.kind;
  if (is_one_name || before.size() + after.size() == 1) {
    row.short_name = short_name_of(named);
  } else if (before.empty() || after.empty()) {
    row.short_name = list_of(before.empty() ? after : before, *this);
  } else if (before.size() + after.size() > 2) {
    row.short_name = list_of(before, *this) + " → " + list_of(after, *this);
  } else {
    const std::string from = short_name_of(before[0]);
    const std::string to = short_name_of(after[0]);
    row.short_name = from == to ? to : with_arrow(from, to);
  }
}

}  // namespace warpsight
