#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "analysis/findings/overview.h"

namespace warpsight {

// What overview_of() puts together, each from a file of its own. To add a finding, give it a code
// in finding.h and its wording in finding.cpp, and make it in the source that has its evidence.

// What one GPU's account of the focus shows, unranked and however small.
std::vector<Finding> gpu_findings(const Run& run, const Focus& focus, const GpuWork& work,
                                  const GpuAccount& account);

// A finding that leads to the largest of its cases. There must be some.
Finding finding_of(FindingCode code, const Occurrences& cases, const Focus& focus,
                   std::string evidence);
// A sentence: "The largest part is 1.20 ms, in cudaMemcpyAsync under aten::item."
std::string largest_of(const Timeline& timeline, const Occurrences& cases);

// Whether the time between events is known to be work. With no ops and no steps, the threads may
// just as well have had nothing to do.
bool shows_host_work(const Overview& overview);

// What the host's account shows of a trace with no GPU work, unranked and however small. `thread`
// is the one that leads it.
std::vector<Finding> host_findings(const Overview& overview, ThreadId thread);

// Says where the time of some windows goes, with the same parts in the same order each time.
using Accountant = std::function<std::vector<TimePart>(const std::vector<Interval>&)>;

// Adds the findings of slow steps, and of the set-up before the steady ones.
void add_step_findings(Overview& overview, const Accountant& parts_in);

// The findings that follow from rows and measurements, unranked and however small. For a trace
// they are only those that its timeline does not give better. `table` is of the focus.
std::vector<Finding> table_findings(const AnalysedRun& analysed, const OpTable& table,
                                    const Focus& focus);

// Whether so much of the GPU's work is not in the trace that its idle time means nothing.
bool gpu_work_is_missing(const Overview& overview);
// Keeps the findings that hold whatever the missing work was.
void drop_findings_of_idle_time(std::vector<Finding>& findings);

// What a run's data cannot support, a sentence each.
std::vector<std::string> limits_of(const Overview& overview, std::string_view step_range);

// What bounds the run, as a code and in words. It follows from the account of the focus, or for a
// table from its findings. `table` is of the focus.
std::pair<Bound, std::string> headline_of(const Overview& overview, const OpTable& table);

}  // namespace warpsight
