#include "analysis/index/autograd_link.h"

#include <algorithm>

#include "analysis/index/walks.h"
#include "analysis/names/traits.h"
#include "storage/model/typed_args.h"

namespace warpsight {
namespace {

struct NumberedOp {
  EventId event{};
  std::int64_t number = 0;
  bool is_backward = false;
};

bool is_backward_op(const Timeline& timeline, EventId op) {
  return has_trait(timeline.name(op).substr(0, 200), Trait::BackwardOp);
}

std::vector<IdRange<EventId>> busiest_threads_beside(const Timeline& timeline, EventId op) {
  constexpr std::size_t kMostThreads = 8;
  std::vector<IdRange<EventId>> threads;
  for (const Track& track :
       host_tracks_around(timeline, timeline.track(timeline.track_of(op)).thread))
    threads.push_back(track.events);
  std::ranges::sort(threads, std::greater(), &IdRange<EventId>::size);
  threads.resize(std::min(threads.size(), kMostThreads));
  return threads;
}

// `op` and the ops with its number that lie between it and the other pass, in time order.
std::vector<NumberedOp> ops_numbered_like(const Timeline& timeline, EventId op) {
  constexpr std::size_t kMostEvents = 400'000;
  ArgsReader<AutogradArgs> reader(timeline);
  const MaybeInteger number = reader.of(op).sequence;
  if (!number) return {};
  const bool looks_back = is_backward_op(timeline, op);
  std::vector<NumberedOp> ops = {{op, *number, looks_back}};
  const std::vector<IdRange<EventId>> threads = busiest_threads_beside(timeline, op);
  Nanos to_other_pass = INT64_MAX;
  const Nanos* starts = timeline.events.start.begin();
  for (const IdRange<EventId>& events : threads) {
    const auto from = static_cast<std::size_t>(
        std::lower_bound(starts + events.first, starts + events.last, timeline.start(op)) - starts);
    const std::size_t count = std::min(looks_back ? from - events.first : events.last - from,
                                       kMostEvents / std::min<std::size_t>(threads.size(), 4));
    for (std::size_t i = 0; i < count; ++i) {
      const auto other = id_at<EventId>(looks_back ? from - 1 - i : from + i);
      const Nanos distance = std::abs(timeline.start(other) - timeline.start(op));
      if (distance >= to_other_pass) break;
      if (!owns_work(timeline.kind(other)) || reader.of(other).sequence != number) continue;
      ops.push_back({other, *number, is_backward_op(timeline, other)});
      if (ops.back().is_backward != looks_back) to_other_pass = distance;
    }
  }
  std::ranges::sort(ops, {}, [&](const NumberedOp& each) {
    return std::pair(timeline.start(each.event), each.event);
  });
  return ops;
}

}  // namespace

std::optional<Flow> autograd_link(const Timeline& timeline, EventId op) {
  const bool is_backward = is_backward_op(timeline, op);
  AutogradMatcher<NumberedOp> matcher;
  for (const NumberedOp& each : ops_numbered_like(timeline, op)) {
    const NumberedOp* forward = matcher.forward_of(each);
    if (forward == nullptr) continue;
    if (each.event == op) return Flow{forward->event, op};
    // aten::linear has the arrow of the aten::addmm inside it.
    if (!is_backward && timeline.start(forward->event) >= timeline.start(op) &&
        timeline.end(forward->event) <= timeline.end(op))
      return Flow{op, each.event};
  }
  return std::nullopt;
}

}  // namespace warpsight
