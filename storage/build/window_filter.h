#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "storage/model/run.h"

namespace warpsight {

struct EventRecord;

// The earliest and the latest of some times.
struct Extent {
  Nanos first = std::numeric_limits<Nanos>::max();
  Nanos last = std::numeric_limits<Nanos>::min();

  void add(Nanos begin, Nanos end) {
    first = std::min(first, begin);
    last = std::max(last, end);
  }
  bool empty() const { return first > last; }
};

// Says which part of a run is wanted, so that a reader can leave most of the rest on the disk.
//
// The reader first makes an outline: a run with the true origin and wall time, but only the
// landmarks as events. It then gives a run with the same times and landmarks, every event that
// starts in the window, and the GPU work that was launched in it. That run may hold more.
struct WindowFinder {
  std::function<bool(std::string_view name)> is_landmark;
  // Empty if the outline cannot tell, and the whole run is needed.
  std::function<std::optional<Interval>(const Run& outline)> window_in;
};

// Tells a RunBuilder which events lie in the wanted window. The source, whose events may come in
// any order, is read twice: once for the outline, and once for the window.
class WindowFilter {
 public:
  explicit WindowFilter(const WindowFinder& finder) : finder_(finder) {}

  // Asking twice about an event does no harm.
  bool keeps(const EventRecord& event, const TimelineLists& unfinished);
  bool keeps_moment(Nanos time) const { return window_ && window_->contains(time); }
  // Of all the events that were asked about. Empty if the source's reader uses no filter.
  const Extent& extent() const { return extent_; }

  // For a reader that finds that it cannot tell the window's work without all other events.
  void give_up() { has_given_up_ = true; }
  // Ends the first reading. False if the second must keep everything.
  bool aim(const Run& outline);

 private:
  bool is_landmark(SymbolId symbol, const TimelineLists& unfinished);

  const WindowFinder& finder_;
  std::optional<Interval> window_;  // On the source's clock.
  Extent extent_;
  bool has_given_up_ = false;
  std::vector<bool> landmarks_;  // By symbol.
  // A kernel may come before its launch in the file, and start long after it. Correlation ids rise
  // with time, so the starts of each block of them are noted, and a block is kept or dropped whole.
  std::unordered_map<std::uint64_t, Extent> starts_by_block_;
};

}  // namespace warpsight
