#pragma once

#include <vector>

#include "analysis/compare/equal_work.h"
#include "analysis/compare/samples.h"

namespace warpsight {

// The stages of compare(), in the order in which it calls them. Each has a file of its own.

// Whether two sides look like different programs: they share few of their names, and those hold
// little of one side's time. A change to one program keeps either its names or its main costs.
bool are_unrelated(const Samples& samples);

// The reasons to doubt that two sides can be compared, the gravest first.
std::vector<Comparison::Warning> comparability_warnings(const Sides& sides, const Samples& samples,
                                                        const WorkCheck& work, bool is_unrelated);

// Fills in the metrics of `result`, chooses the headline, and gives the verdict.
void judge_metrics(const Samples& samples, const WorkCheck& work, Comparison& result);

// The figures of equal work that are called slower, and that the headline of `result` does not
// account for. Largest share first.
std::vector<Comparison::Loss> other_losses(const Samples& samples, const WorkCheck& work,
                                           const Comparison& result);

// Sets the explanation and the late rank. It splits a change in step time or wall time by what the
// GPUs were doing, or with none the host, largest part first. It is empty unless every run has a
// timeline, and all or none have GPU work.
void explain_change(const Samples& samples, Comparison& result);

// Adds to the lists of host rows the time in which nothing that has a row was running, so that they
// add up to the headline. It takes the place of the marks of steps. All runs must have timelines.
void add_time_outside_ops(const Samples& samples, Comparison& result);

}  // namespace warpsight
