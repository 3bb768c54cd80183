#include "analysis/index/autograd_link.h"

#include <algorithm>

#include "analysis/names/traits.h"
#include "base/text.h"
#include "storage/model/typed_args.h"

namespace warpsight {
namespace {

constexpr std::size_t kMostEvents = 400'000;
constexpr std::size_t kMostThreads = 8;

bool is_backward(const Timeline& timeline, EventId op) {
  return has_trait(timeline.name(op).substr(0, 200), Trait::BackwardOp);
}

// The first backward op with this number after a forward op, or the last forward op before a
// backward one. Ops that make no node share the number with the next that does.
EventId partner_of(const Timeline& timeline, EventId op, ArgsReader<AutogradArgs>& numbers) {
  const std::optional<std::int64_t> number = numbers.of(op).sequence;
  if (!number) return kNoEvent;
  const bool looks_back = is_backward(timeline, op);
  const ProcessId process = timeline.thread(timeline.track(timeline.track_of(op))).process;
  std::vector<IdRange<EventId>> threads;
  for (const Track& track : timeline.tracks) {
    if (track.role == TrackRole::Host && timeline.thread(track).process == process)
      threads.push_back(track.events);
  }
  std::ranges::sort(threads, std::greater(), &IdRange<EventId>::size);
  threads.resize(std::min(threads.size(), kMostThreads));

  EventId best = kNoEvent;
  Nanos least_distance = INT64_MAX;
  const Nanos* starts = timeline.events.start.begin();
  for (const IdRange<EventId>& events : threads) {
    const auto from = static_cast<std::size_t>(
        std::lower_bound(starts + events.first, starts + events.last, timeline.start(op)) - starts);
    const std::size_t count = std::min(looks_back ? from - events.first : events.last - from,
                                       kMostEvents / std::min<std::size_t>(threads.size(), 4));
    for (std::size_t i = 0; i < count; ++i) {
      const auto other = id_at<EventId>(looks_back ? from - 1 - i : from + i);
      const Nanos distance = std::abs(timeline.start(other) - timeline.start(op));
      if (distance >= least_distance) break;
      const Kind kind = timeline.kind(other);
      if ((kind != Kind::Op && kind != Kind::Range) || numbers.of(other).sequence != number ||
          is_backward(timeline, other) == looks_back)
        continue;
      best = other;
      least_distance = distance;
    }
  }
  return best;
}

}  // namespace

std::optional<Flow> autograd_link(const Timeline& timeline, EventId op) {
  ArgsReader<AutogradArgs> numbers(timeline);
  const EventId partner = partner_of(timeline, op, numbers);
  if (partner == kNoEvent) return std::nullopt;
  if (is_backward(timeline, op)) return Flow{partner, op};
  const EventId maker = partner_of(timeline, partner, numbers);
  const bool made_the_node = maker != kNoEvent && timeline.start(maker) >= timeline.start(op) &&
                             timeline.end(maker) <= timeline.end(op);
  return made_the_node ? std::optional(Flow{op, partner}) : std::nullopt;
}

}  // namespace warpsight
