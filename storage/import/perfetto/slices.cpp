#include <algorithm>
#include <numeric>
#include <tuple>

#include "base/merge_runs.h"
#include "storage/import/perfetto/tracks.h"

namespace warpsight::perfetto {
namespace {

void close_slice(EventRecord& begin, const TrackEvents::End& end, RunBuilder& builder) {
  begin.duration = end.time - begin.start;
  begin.flags &= static_cast<std::uint8_t>(~kUnclosed);
  begin.args = chrome::merged_args(builder.args(), begin.args, end.args);
}

// Whether the nth end is that of the nth begin. Unlike a stack, that also gives slices that
// overlap, or of which one ends just as the next begins.
bool pair_by_position(const TrackEvents& events, bool ends_in_order) {
  if (events.ends.size() > events.begins.size()) return false;
  for (std::size_t i = 0; i < events.ends.size(); ++i) {
    const TrackEvents::End& end = events.ends[i];
    if (end.time < events.begins[i].start || end.begins_before <= i ||
        (!ends_in_order && end.begins_before != i + 1))
      return false;
  }
  return true;
}

// As Perfetto does: in order of time, and within one time in that of the file.
void pair_by_stack(TrackEvents& events, RunBuilder& builder) {
  const auto in_time_order = [](std::size_t count, const auto& time_of) {
    std::vector<std::uint32_t> order(count);
    std::iota(order.begin(), order.end(), 0U);
    sort_by_merging_runs(order.begin(), order.end(),
                         [&](std::uint32_t a, std::uint32_t b) { return time_of(a) < time_of(b); });
    return order;
  };
  const std::vector<std::uint32_t> begins =
      in_time_order(events.begins.size(), [&](std::size_t i) { return events.begins[i].start; });
  std::vector<std::uint32_t> open;
  auto next = begins.begin();
  for (const std::uint32_t at :
       in_time_order(events.ends.size(), [&](std::size_t i) { return events.ends[i].time; })) {
    const TrackEvents::End& end = events.ends[at];
    for (; next != begins.end() &&
           std::tie(events.begins[*next].start, *next) < std::tie(end.time, end.begins_before);
         ++next)
      open.push_back(*next);
    if (open.empty()) {
      builder.run().diagnostics.add(DiagnosticCode::Dropped, "Events end that never began");
    } else {
      close_slice(events.begins[open.back()], end, builder);
      open.pop_back();
    }
  }
}

}  // namespace

void pair_slices(TrackEvents& events, bool ends_in_order, RunBuilder& builder) {
  if (!pair_by_position(events, ends_in_order)) return pair_by_stack(events, builder);
  for (std::size_t i = 0; i < events.ends.size(); ++i)
    close_slice(events.begins[i], events.ends[i], builder);
  // These did end, beyond a cut. Running on to the end of the trace, they would swamp all others.
  if (const std::size_t lost = events.begins.size() - events.ends.size();
      ends_in_order && lost > 0) {
    builder.run().diagnostics.add(
        DiagnosticCode::Dropped, "Events are left out, since their ends are not in the file",
        builder.name(events.begins[events.ends.size()].symbol), static_cast<std::int64_t>(lost));
    events.begins.shorten_to(events.ends.size());
  }
}

}  // namespace warpsight::perfetto
