#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "analysis/index/collective_calls.h"
#include "analysis/python/python_profile.h"
#include "analysis/run/totals.h"
#include "analysis/steps/steps.h"

namespace warpsight {

struct Overview;

inline constexpr std::string_view kDigestFormat = "warpsight-digest";

// The results that are kept of a trace, so that a job can be judged without its events. The run
// that holds this has the rows of the op table as its summary, and no timeline. So an analysis that
// knows nothing of digests takes it for a table, and claims no more than a table shows.
struct Digest {
  // A row's figures in the mean steady step.
  struct StepRow {
    double calls = 0;
    Nanos cpu_self = 0;
    Nanos gpu_self = 0;
  };
  // A step or the time between two, divided as parts_of() divides a GpuAccount, or with no GPU a
  // HostAccount. With several GPUs it is the mean of those at work.
  struct Stretch {
    Interval span;
    std::vector<Nanos> parts;
  };

  // Where the trace lies.
  std::string host;
  std::string trace;

  Nanos origin = 0;
  std::uint64_t checksum = 0;  // Of the events' times.
  Totals totals;
  Nanos set_up = 0;
  std::size_t gpus = 0;
  bool is_graph_capture = false;

  std::string step_range;  // The one that was chosen, if any.
  Steps steps;
  std::vector<Stretch> stretches;  // In time order.
  std::vector<StepRow> step_rows;  // For each row of the summary.

  std::array<CollectiveCalls, 2> calls;  // By Side.
  // The larger entries of code_that_delays().
  std::vector<std::pair<CodeKey, CodeTime>> code;
  // With no run, steps, gaps or events.
  std::shared_ptr<const Overview> overview;
};

// These take a trace or a digest.
inline Nanos origin_of(const Run& run) {
  return run.digest ? run.digest->origin : run.timeline->origin;
}
inline Nanos wall_of(const Run& run) {
  return run.digest ? run.digest->totals.wall.value_or(0) : run.timeline->wall;
}

// A copy of `text` that lasts as long as the program. Thousands of ranks have the same names.
std::string_view interned(std::string_view text);

}  // namespace warpsight
