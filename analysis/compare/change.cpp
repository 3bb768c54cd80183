#include "analysis/compare/change.h"

#include <algorithm>
#include <cmath>

#include "base/statistics.h"

namespace warpsight {

std::string_view verdict_name(Verdict verdict) {
  constexpr std::array<std::string_view, 4> kNames = {"faster", "slower", "same", "inconclusive"};
  return kNames[index_of(verdict)];
}

std::string_view match_name(Match match) {
  constexpr std::array<std::string_view, 9> kNames = {
      "same", "variant", "replaced", "fused", "split", "added", "removed", "unknown", "ambiguous"};
  return kNames[index_of(match)];
}

std::optional<double> MetricChange::ratio() const {
  if (!delta() || *before <= 0) return std::nullopt;
  return static_cast<double>(*after) / static_cast<double>(*before);
}

std::optional<bool> RowChange::is_on_path() const {
  if (!on_path[kBefore] || !on_path[kAfter]) return std::nullopt;
  const Nanos on_each_rank = std::abs(ranked().delta().value_or(0)) / ranks;
  return std::max(on_path[kBefore], on_path[kAfter]) > on_each_rank / 10;
}

MetricChange RowChange::per_call() const {
  if (!before || !after || !time.delta() || !(before->calls > 0) || !(after->calls > 0)) return {};
  const auto calls = [this](std::size_t side) {
    std::int64_t working = 0;
    for (const Member& member : members[side]) working += member.calls;
    return is_of_ops && working > 0 ? std::min(working, *on(side)->calls) : *on(side)->calls;
  };
  if (!by_step || !per_step.delta() || std::ranges::min(calls_share_of_step) <= 0)
    return {*time.before / calls(kBefore), *time.after / calls(kAfter)};
  const auto steady = [&](Nanos in_step, std::size_t side) {
    return saturated(std::round(static_cast<double>(in_step) / static_cast<double>(calls(side)) /
                                double{calls_share_of_step[side]}));
  };
  return {steady(*per_step.before, kBefore), steady(*per_step.after, kAfter)};
}

std::vector<const RowChange*> first_rows(const RowChanges& rows, std::size_t most) {
  std::vector<const RowChange*> first(std::min(most, rows.size()));
  for (std::size_t i = 0; i < first.size(); ++i) first[i] = &rows[i];
  return first;
}

}  // namespace warpsight
