#pragma once

#include <cstddef>

#include "storage/document/outline.h"
#include "storage/model/sketch.h"

namespace warpsight::db {

// Reads about `most_events` of a run, in a time that does not grow with its size. They are thinned
// least in `view` and for half its length on both sides. Each event of that time that is over twice
// as long as the grain is among them, unless it overlaps later ones that are not its calls.
// One thread at a time may use the outline. Throws Error for a damaged row.
Sketch read_sketch(Outline& outline, std::size_t run, Interval view, std::size_t most_events,
                   const Progress& progress);

}  // namespace warpsight::db
