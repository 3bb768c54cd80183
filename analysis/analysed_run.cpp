#include "analysis/analysed_run.h"

namespace warpsight {

AnalysedRunPtr analyse(RunPtr run, const std::stop_token& stop) {
  auto result = std::make_shared<AnalysedRun>();
  result->table = op_table(*run, GroupBy::Name, stop);
  result->totals = totals_of(*run, result->table);
  if (run->timeline) result->steps = marked_steps(*run->timeline);
  result->run = std::move(run);
  return result;
}

}  // namespace warpsight
