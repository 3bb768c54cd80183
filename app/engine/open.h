#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "analysis/steps/scope.h"
#include "base/progress.h"
#include "storage/model/sketch.h"

namespace warpsight {

namespace remote {
struct Place;
}

struct Profile {
  std::vector<RunPtr> runs;
  // How many of the runs each input gave, in order.
  std::vector<std::size_t> runs_per_input;
  // "FILE: CAUSE" for each file of a folder or an archive that held no profile.
  std::vector<std::string> passed_over;
};

// Each input is a file, a folder, HOST:PATH or "-" for standard input. Throws Error naming the one
// that fails. With a scope, most of what lies outside it is never loaded; restrict_to() cuts off
// the rest. A viewer gets sketches of JSON that takes long to read.
Profile open_inputs(const std::vector<std::string>& inputs, Progress& progress,
                    const Scope& scope = {}, const SketchViewer& viewer = {});
// As open_inputs(), with each run cut to the scope and saying so in its label.
Profile open_parts(const std::vector<std::string>& inputs, Progress& progress, const Scope& scope);
// The digests that a host makes of its runs.
Profile open_remote_digests(const remote::Place& place, const Scope& scope, Progress& progress);
// Text or bytes that are in no file, such as the clipboard's.
Profile open_bytes(const std::string& name, std::string bytes, Progress& progress);

// The runs that hold metrics of Nsight Compute or nvprof.
std::vector<RunPtr> measured_runs(std::vector<RunPtr> runs);
// The measured runs of `file`. Throws Error if it has none.
std::vector<RunPtr> open_metrics(const std::string& file, Progress& progress);

// The position of the run that `choice` names: by index, by label, or by a part of only one label.
// Throws Error with the list of runs.
std::size_t find_run(const std::vector<RunPtr>& runs, std::string_view choice);
// A line for each run, with its index and label.
std::string list_runs(const std::vector<RunPtr>& runs);

// Whether two runs read as a before and an after, and are not two ranks of one job or one profile
// printed twice.
bool is_before_and_after(const std::vector<RunPtr>& runs);

}  // namespace warpsight
