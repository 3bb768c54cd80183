#pragma once

#include <string>

#include "analysis/run/analysed_run.h"

// Whether a run is what it seems: all of one execution of a program that did its job.
namespace warpsight {

// "exited with status 1", if the recorded program failed. Else empty.
std::string failure_of(const Run& run);
// Whether capture was ended by a clock or by the user, so that its length says nothing of the
// program's speed.
bool is_fixed_window(const Run& run);
// Whether it is from a database that is cut off. That loses rows of some tables, whatever their
// times, so no step of it is known to be whole.
bool is_cut_database(const Run& run);
// Whether most launches were captured into a graph, and so never ran.
bool is_graph_capture(const AnalysedRun& run);
// The share of the launched kernels that the trace lacks.
double lost_kernel_share(const AnalysedRun& run);
// A sum that does not depend on the order of the tracks.
std::uint64_t checksum_of_times(const Timeline& timeline);
// Whether two traces or digests are copies of one recording, perhaps in different formats.
bool are_one_recording(const Run& a, const Run& b);

}  // namespace warpsight
