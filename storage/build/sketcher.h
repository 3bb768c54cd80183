#pragma once

#include <chrono>
#include <vector>

#include "storage/build/run_builder.h"
#include "storage/model/sketch.h"

namespace warpsight {

// Sketches what one builder has been given so far, in any order. It looks at each event once.
class Sketcher {
 public:
  // Gives the viewer a sketch now and then, if the reading is slow enough to be worth watching.
  // `fraction_read` is negative if it is not known.
  void show_if_due(const RunBuilder& builder, double fraction_read, const SketchViewer& viewer);

  Sketch sketch(const RunBuilder& builder);

 private:
  using Clock = std::chrono::steady_clock;

  void thin(const RunBuilder& builder, IdRange<EventId> added);

  Clock::time_point began_ = Clock::now();
  Clock::time_point due_ = began_ + std::chrono::milliseconds(300);
  std::vector<EventId> kept_;
  std::size_t seen_ = 0;
  int shift_ = 0;  // A grain is 2^shift_ ns.
};

}  // namespace warpsight
