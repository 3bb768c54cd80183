#include "storage/build/checks.h"

#include "storage/model/spilled_timeline.h"

namespace warpsight {

// Work on one stream runs in order. Neighbours can overlap a little, and the branches of a graph
// more, so an event is suspect only when it outlasts many later ones and dwarfs them all together.
// A merely slow kernel, such as a collective that waits, holds its stream back and is not reported.
template <class AnyTimeline>
void check_durations(const AnyTimeline& timeline, Diagnostics& diagnostics) {
  constexpr std::size_t kOutlasted = 20;
  constexpr Nanos kDwarfs = 100;
  for (const Track& track : timeline.tracks) {
    if (track.role != TrackRole::Stream) continue;
    for (std::size_t i = track.events.first; i + kOutlasted < track.events.last; ++i) {
      const auto event = id_at<EventId>(i);
      const auto later = id_at<EventId>(i + kOutlasted);
      const Nanos others = timeline.end(later) - timeline.start(event);
      const bool same_graph =
          timeline.parent(event) != kNoEvent && timeline.parent(event) == timeline.parent(later);
      if (others > 0 && timeline.duration(event) / kDwarfs > others && !same_graph) {
        diagnostics.add(DiagnosticCode::SuspectDuration,
                        "GPU work far outlasts the work behind it on its stream; its duration is "
                        "probably wrong",
                        timeline.name(event));
      }
    }
  }
}

template void check_durations(const Timeline&, Diagnostics&);
template void check_durations(const SpilledTimeline&, Diagnostics&);

}  // namespace warpsight
