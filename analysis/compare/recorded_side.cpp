#include "analysis/compare/recorded_side.h"

namespace warpsight {

std::string recorded_side(const Run& run) {
  const std::string side = find_member(run.metadata, kSideKey).value_or("");
  return side == kBeforeSide || side == kAfterSide ? side : "";
}

std::vector<RunPtr> runs_recorded_as(const std::vector<RunPtr>& runs, std::string_view side) {
  std::vector<RunPtr> chosen;
  for (const RunPtr& run : runs) {
    if (recorded_side(*run) == side) chosen.push_back(run);
  }
  return chosen;
}

bool have_recorded_sides(const std::vector<RunPtr>& runs) {
  const std::size_t before = runs_recorded_as(runs, kBeforeSide).size();
  const std::size_t after = runs_recorded_as(runs, kAfterSide).size();
  return before > 0 && after > 0 && before + after == runs.size();
}

}  // namespace warpsight
