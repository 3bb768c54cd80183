#pragma once

#include <memory>
#include <stop_token>
#include <string_view>

#include "analysis/run/totals.h"
#include "analysis/steps/steps.h"
#include "analysis/tables/op_table.h"

namespace warpsight {

class LazyLaunchIndex;

// A run with the results that every view and report of it starts from.
struct AnalysedRun {
  RunPtr run;
  OpTable table;
  Totals totals;
  // Null for a run with no timeline.
  std::shared_ptr<const HostActivity> host;
  Steps steps;
  // Built when a view first needs it, and then shared by all.
  std::shared_ptr<LazyLaunchIndex> launches;
};

using AnalysedRunPtr = std::shared_ptr<const AnalysedRun>;

AnalysedRunPtr analyse(RunPtr run, const std::stop_token& stop = {});

// The run's own steps, or if `range` is not empty, the calls of the range that it names or matches.
Steps steps_of(const AnalysedRun& analysed, std::string_view range);

}  // namespace warpsight
