#pragma once

#include <vector>

#include "views/timeline/scene.h"

// Which rows a timeline starts with.
namespace warpsight {

struct Pane;

// Puts the rows of a run under a heading for each process: the host first, then the GPUs.
std::vector<Row> in_groups(const Scene& scene, std::vector<Row> members);
// The main tracks of two runs, mirrored so that their streams face each other across the ribbons.
std::vector<Row> rows_of_pair(const Scene& before, const Scene& after);

// The collectives of all ranks, one above the other, and then each rank's tracks, with only
// the GPUs open.
std::vector<Row> rows_of_job(const std::vector<Pane>& ranks, Nanos clock_error);

}  // namespace warpsight
