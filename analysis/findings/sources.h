#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "analysis/findings/overview.h"

namespace warpsight {

class CodeFinder;

// What overview_of() puts together, each from a file of its own. To add a finding, give it a code
// in finding.h and its wording in finding.cpp, and make it in the source that has its evidence.

// What one GPU's account of the focus shows, unranked and however small.
std::vector<Finding> gpu_findings(const Run& run, const Focus& focus, const GpuWork& work,
                                  const GpuAccount& account, const CodeFinder& code);

// A finding that leads to the largest of its cases. There must be some.
Finding finding_of(FindingCode code, const Occurrences& cases, const Focus& focus,
                   std::string evidence);
// A sentence: "The largest part is 1.20 ms, in cudaMemcpyAsync under aten::item."
std::string largest_of(const Timeline& timeline, const Occurrences& cases);

// A sentence on the longest of some garbage collections.
std::string longest_collection(const Timeline& timeline, const Occurrences& cases);
// Says which functions torch.compile compiled in the focus, and why, if the run has that.
void add_reasons_to_compile(Finding& finding, const Timeline& timeline, const Focus& focus);

// Python takes some microseconds to get from one op to the next. A longer gap is other work.
inline constexpr Nanos kLongestDispatch = 500'000;
inline constexpr std::string_view kAdviceOnSmallOps =
    "That is the cost of calling many small ops. Use fewer and larger ones, or torch.compile.";

inline constexpr std::string_view kAdviceOnXlaWaits =
    "Python only waits there, for the devices and for the threads of XLA that feed them. Look at "
    "what those threads do meanwhile, such as allocating buffers or copying between devices.";

// Whether the time between events is known to be work. With no ops and no steps, the threads may
// just as well have had nothing to do.
bool shows_host_work(const Overview& overview);

// What the host's account shows of a trace with no GPU work, unranked and however small.
std::vector<Finding> host_findings(const Overview& overview, const HostLayers& layers,
                                   const CodeFinder& code);

// Says where the time of some windows goes, with the same parts in the same order each time.
using Accountant = std::function<std::vector<TimePart>(const std::vector<Interval>&)>;

// Adds the findings of slow steps, and of the set-up before the steady ones.
void add_step_findings(Overview& overview, const Accountant& parts_in, const CodeFinder& code);

// The findings that follow from rows and measurements, unranked and however small. For a trace
// they are only those that its timeline does not give better. `table` is of the focus.
std::vector<Finding> table_findings(const AnalysedRun& analysed, const OpTable& table,
                                    const Focus& focus);

// Says which line calls the op of a DominantOp finding.
void locate_dominant_op(Finding& finding, const Overview& overview, const CodeFinder& code);

// Gives the findings about ops and kernels their layers.
void name_layers(Overview& overview);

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
