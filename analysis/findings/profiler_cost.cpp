#include "analysis/findings/profiler_cost.h"

#include <map>

#include <re2/re2.h>

#include "base/statistics.h"
#include "base/text.h"

namespace warpsight {

std::vector<ProfilerCost> profiler_costs(const Run& run) {
  static const RE2 state(R"(profil(?:er|ing|e)[ :=_]+(enabled|disabled|on|off|true|false)\b)");
  std::vector<ProfilerCost> costs;
  std::map<std::string, std::size_t> latest_off;
  for (std::size_t i = 0; i < run.measurements.size(); ++i) {
    std::string label = to_lower(run.measurements[i].label);
    std::string word;
    if (!RE2::PartialMatch(label, state, &word)) continue;
    RE2::Replace(&label, state, "");
    if (word == "disabled" || word == "off" || word == "false") {
      latest_off[label] = i;
    } else if (const auto off = latest_off.find(label);
               off != latest_off.end() && run.measurements[off->second].median > 0) {
      costs.push_back({off->second, i,
                       share_of(run.measurements[i].median, run.measurements[off->second].median)});
    }
  }
  return costs;
}

}  // namespace warpsight
