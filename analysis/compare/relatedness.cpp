#include <algorithm>
#include <map>

#include "analysis/compare/stages.h"
#include "analysis/names/name_keys.h"

namespace warpsight {
namespace {

// So few names can all change in one edit.
constexpr std::size_t kFewestNames = 4;
constexpr double kSharedNames = 0.5;
constexpr double kSharedTime = 0.35;

using TimeByName = std::map<std::string, double>;

// API calls and overhead are the same in any program, so only ops or GPU work count.
TimeByName time_by_name(const SteppedRun& run, bool of_gpu_work, bool by_gpu_time) {
  TimeByName times;
  for (const OpRow& row : run.analysed->table.rows) {
    const bool counts =
        of_gpu_work ? row.kind == Kind::Kernel : may_be_op(row.kind) && !is_step_mark(row.name);
    const Nanos time =
        by_gpu_time ? row.gpu_self.value_or(0) : row.cpu_self.value_or(row.cpu_total.value_or(0));
    if (counts && time > 0) times[family_of(row.name, row.kind)] += static_cast<double>(time);
  }
  return times;
}

// Empty if there are too few names to tell.
std::optional<bool> are_alike(const BothSides<TimeByName>& sides) {
  const std::size_t fewest = std::min(sides[kBefore].size(), sides[kAfter].size());
  if (fewest < kFewestNames) return std::nullopt;
  bool shares_time = true;
  double shared_names = 0;
  for (const std::size_t side : kSides) {
    double shared = 0;
    double all = 0;
    for (const auto& [name, time] : sides[side]) {
      all += time;
      if (!sides[1 - side].contains(name)) continue;
      shared += time;
      ++shared_names;
    }
    shares_time = shares_time && shared >= kSharedTime * all;
  }
  const auto all_names = static_cast<double>(sides[kBefore].size() + sides[kAfter].size());
  return shares_time || shared_names >= kSharedNames * all_names;
}

}  // namespace

bool are_unrelated(const Samples& samples) {
  const SteppedRun& before = samples[kBefore][0][0];
  const SteppedRun& after = samples[kAfter][0][0];
  const bool on_gpu = before.totals().gpu_time && after.totals().gpu_time;
  bool can_tell = false;
  for (const bool of_gpu_work : {false, true}) {
    const std::optional<bool> alike = are_alike(
        {time_by_name(before, of_gpu_work, on_gpu), time_by_name(after, of_gpu_work, on_gpu)});
    if (alike.value_or(false)) return false;
    can_tell = can_tell || alike.has_value();
  }
  return can_tell;
}

}  // namespace warpsight
