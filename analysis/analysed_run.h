#pragma once

#include <memory>
#include <stop_token>
#include <vector>

#include "analysis/steps.h"
#include "analysis/tables/op_table.h"
#include "analysis/totals.h"

namespace warpsight {

// A run with the results that every view and report of it starts from.
struct AnalysedRun {
  RunPtr run;
  OpTable table;
  Totals totals;
  std::vector<Step> steps;
};

using AnalysedRunPtr = std::shared_ptr<const AnalysedRun>;

AnalysedRunPtr analyse(RunPtr run, const std::stop_token& stop = {});

}  // namespace warpsight
