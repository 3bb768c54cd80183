#include "analysis/kernels/event_peers.h"

#include <algorithm>

#include "analysis/tables/op_table.h"

namespace warpsight {

EventPeers peers_of(LazyLaunchIndex& launches, EventId event, const std::stop_token& stop) {
  const Timeline& timeline = *launches.run()->timeline;
  const auto duration = [&](EventId each) { return timeline.duration(each); };
  EventPeers peers{launches.run(), event,
                   events_of_row(timeline, row_name(timeline.name(event)), timeline.kind(event))};
  peers.histogram = duration_histogram(timeline, peers.all, 32);
  const auto position = std::ranges::find(peers.all, event);
  peers.previous = position == peers.all.begin() ? event : *(position - 1);
  peers.next = peers.all.end() - position < 2 ? event : *(position + 1);
  peers.longest = *std::ranges::max_element(peers.all, {}, duration);
  peers.longest_in_bin.assign(peers.histogram.counts.size(), kNoEvent);
  for (const EventId each : peers.all) {
    EventId& kept = peers.longest_in_bin[peers.histogram.bin_of(duration(each))];
    if (kept == kNoEvent || duration(each) > duration(kept)) kept = each;
  }
  if (timeline.kind(event) == Kind::Kernel &&
      timeline.track(timeline.track_of(event)).role == TrackRole::Stream) {
    const LaunchIndex& index = *launches.get(stop);
    peers.launch = variants_of(index, std::span(&event, 1))[0];
    peers.shapes = variants_of(index, index.launches_of(timeline.name(event)), stop);
  }
  return peers;
}

}  // namespace warpsight
