#include "storage/import/chrome/pairing.h"

#include <algorithm>
#include <span>
#include <utility>

#include "base/merge_runs.h"

namespace warpsight::chrome {

ArgsId merged_args(ArgsStore& store, ArgsId at_begin, ArgsId at_end) {
  if (at_begin == kNoArgs || at_end == kNoArgs) return at_begin == kNoArgs ? at_end : at_begin;
  const std::vector<JsonMember> later = store.members(at_end);
  StringPool later_keys;
  for (const JsonMember& member : later) later_keys.intern(member.key);
  ArgsWriter writer;
  for (const JsonMember& member : store.members(at_begin)) {
    if (!later_keys.find(member.key)) writer.json(member.key, member.json);
  }
  for (const JsonMember& member : later) writer.json(member.key, member.json);
  return writer.store(store);
}

void SlicePairs::finish(RunBuilder& builder) {
  sort_by_merging_runs(parts_.begin(), parts_.end(),
                       [](const Part& a, const Part& b) { return a.event.start < b.event.start; });
  const Timeline& timeline = builder.unfinished();
  const auto name_of = [&](const EventRecord& event) {
    return timeline.strings[timeline.symbols[index_of(event.symbol)].name];
  };

  std::vector<std::vector<EventRecord*>> open(keys_.size());
  for (Part& part : parts_) {
    std::vector<EventRecord*>& stack = open[index_of(part.key)];
    if (!part.is_end) {
      part.event.flags |= kUnclosed;
      stack.push_back(&part.event);
      continue;
    }
    auto match = stack.rbegin();
    if ((part.event.flags & kAsync) != 0 && !name_of(part.event).empty()) {
      // Async slices can end out of order. The search is bounded to keep bad input linear.
      const auto limit = match + std::min<std::ptrdiff_t>(std::ssize(stack), 64);
      match = std::find_if(match, limit, [&](const EventRecord* begin) {
        return name_of(*begin) == name_of(part.event);
      });
      if (match == limit) match = stack.rend();
    }
    if (match == stack.rend()) {
      builder.run().diagnostics.add(DiagnosticCode::Dropped, "Events end that never began",
                                    name_of(part.event));
      continue;
    }
    EventRecord& begin = **match;
    stack.erase(match.base() - 1);
    const bool in_range = begin.start >= -kMaxTime && part.event.start <= kMaxTime;
    begin.duration = in_range ? part.event.start - begin.start : -1;
    begin.flags &= static_cast<std::uint8_t>(~kUnclosed);
    begin.args = merged_args(builder.args(), begin.args, part.event.args);
  }
  for (const Part& part : std::exchange(parts_, {})) {
    if (!part.is_end) builder.add(part.event);
  }
}

void FlowChains::finish(RunBuilder& builder) {
  sort_by_merging_runs(points_.begin(), points_.end(), [](const Point& a, const Point& b) {
    return std::pair(a.key, a.place.time) < std::pair(b.key, b.place.time);
  });
  for (auto first = points_.begin(); first != points_.end();) {
    const auto last = std::find_if(first, points_.end(),
                                   [&](const Point& point) { return point.key != first->key; });
    const std::span<Point> chain(first, last);
    // Clocks of host and GPU can disagree, so that an arrow ends before it starts.
    if (chain.size() == 2 && chain[1].step == Step::Start) std::swap(chain[0], chain[1]);
    for (std::size_t i = 1; i < chain.size(); ++i) {
      if (chain[i - 1].step == Step::End || chain[i].step == Step::Start) continue;
      builder.add_flow(
          {chain[i - 1].place, chain[i].place, chain[i].to_next_event, chain[i].symbol});
    }
    first = last;
  }
  points_ = {};
}

}  // namespace warpsight::chrome
