#pragma once

#include <cstdint>
#include <functional>

#include "storage/model/run.h"

namespace warpsight {

// Enough of a run's events to draw it without holding them all. They have their true times and
// names, but no arguments. Nothing may be summed or counted from them.
struct Sketch {
  RunPtr run;
  // Of events shorter than this, one stands for all that start within as long a time. With 0, no
  // event that starts in the view is left out.
  Nanos grain = 0;
  std::int64_t events_in_view = 0;  // In the run itself.
};

// It is called on a thread that reads.
using SketchViewer = std::function<void(Sketch)>;

}  // namespace warpsight
