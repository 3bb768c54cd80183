#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "storage/model/run.h"

namespace warpsight {

// A moment or a span that the user has noted.
struct Mark {
  Interval time;  // From the run's first event. A moment has no length.
  std::string note;

  auto operator<=>(const Mark&) const = default;
};

// A run carries its marks as this member of its metadata, with times on the source's clock. So they
// go wherever it does: into a slice, an exported trace or another file.
inline constexpr std::string_view kMarksKey = "warpsightMarks";

// In time order. An entry that is not a mark is passed over.
std::vector<Mark> marks_of(const Run& run);
// `run` must have a timeline.
void set_marks(Run& run, const std::vector<Mark>& marks);

// Whether a mark can have this time. Beyond it, sums of times could overflow.
constexpr bool is_mark_time(Interval time) {
  return time.begin >= -kMaxDuration && time.begin <= time.end && time.end <= kMaxTime;
}

}  // namespace warpsight
