#include "analysis/path/pace.h"

#include <algorithm>
#include <cstdint>

#include "analysis/index/gpu_activity.h"
#include "base/merge_runs.h"

namespace warpsight {

std::vector<Interval> joined_spans(std::vector<Interval> spans) {
  sort_by_merging_runs(spans.begin(), spans.end(), std::less());
  std::vector<Interval> joined;
  for (const Interval span : spans) {
    if (span.length() <= 0) continue;
    if (joined.empty() || span.begin > joined.back().end) joined.push_back(span);
    joined.back().end = std::max(joined.back().end, span.end);
  }
  return joined;
}

Nanos covered_by(const std::vector<Interval>& spans, Interval span) {
  auto each =
      std::ranges::partition_point(spans, [span](Interval one) { return one.end <= span.begin; });
  Nanos time = 0;
  for (; each != spans.end() && each->begin < span.end; ++each) time += overlap(*each, span);
  return time;
}

void Pace::scale(const std::vector<Interval>& spans, const std::vector<double>& factors) {
  std::vector<Turn> turns;
  auto old = turns_.begin();
  std::size_t edge = 0;  // Counts the begins and ends of the spans.
  double so_far = 1;
  const auto next_edge = [&] {
    if (edge == 2 * spans.size()) return INT64_MAX;
    return edge % 2 == 0 ? spans[edge / 2].begin : spans[edge / 2].end;
  };
  while (old != turns_.end() || edge < 2 * spans.size()) {
    const Nanos time = std::min(next_edge(), old == turns_.end() ? INT64_MAX : old->from);
    if (old != turns_.end() && old->from == time) so_far = (old++)->factor;
    if (next_edge() == time) ++edge;
    const Turn last = turns.empty() ? Turn() : turns.back();
    turns.push_back({time, edge % 2 == 1 ? so_far * factors[edge / 2] : so_far,
                     last.before + last.factor * static_cast<double>(time - last.from)});
  }
  turns_ = std::move(turns);
}

double Pace::until(Nanos time) const {
  const auto after = std::ranges::upper_bound(turns_, time, {}, &Turn::from);
  const Turn turn = after == turns_.begin() ? Turn() : after[-1];
  return turn.before + turn.factor * static_cast<double>(time - turn.from);
}

}  // namespace warpsight
