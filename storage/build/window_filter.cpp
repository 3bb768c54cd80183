#include "storage/build/window_filter.h"

#include "base/text.h"
#include "storage/build/run_builder.h"

namespace warpsight {

bool WindowFilter::keeps(const EventRecord& event, const TimelineLists& unfinished) {
  const Nanos duration = (event.flags & kUnclosed) != 0 ? 0 : event.duration;
  // What has no trustworthy time is left for the builder to judge.
  if ((event.flags & (kUntimed | kProfilerMark)) != 0 || !has_possible_time(event) ||
      (event.start == 0 && duration == 0)) {
    return true;
  }
  extent_.add(event.start, event.start + duration);
  if (event.correlation != 0) {
    Extent& block = starts_by_block_[event.correlation >> 10 ^ std::uint64_t{event.scope} << 40];
    if (!window_) block.add(event.start, event.start);
    if (window_ && block.first < window_->end && block.last >= window_->begin) return true;
  }
  return keeps_moment(event.start) || is_landmark(event.symbol, unfinished);
}

bool WindowFilter::aim(const Run& outline) {
  if (has_given_up_) return false;
  landmarks_.clear();
  window_ = finder_.window_in(outline);
  if (!window_) return false;
  const Timeline& timeline = *outline.timeline;
  const auto on_source_clock = [&timeline](Nanos time) {
    return std::clamp<Nanos>(time, 0, timeline.wall + 1) + (timeline.origin - timeline.clock_base);
  };
  window_ = {on_source_clock(window_->begin), on_source_clock(window_->end)};
  return true;
}

bool WindowFilter::is_landmark(SymbolId symbol, const TimelineLists& unfinished) {
  while (landmarks_.size() <= index_of(symbol)) {
    const std::string_view name = unfinished.strings[unfinished.symbols[landmarks_.size()].name];
    // Without these, launches that were captured into a graph would seem to have lost their
    // kernels.
    landmarks_.push_back(finder_.is_landmark(name) || contains(name, "StreamBeginCapture") ||
                         contains(name, "StreamEndCapture"));
  }
  return landmarks_[index_of(symbol)];
}

}  // namespace warpsight
