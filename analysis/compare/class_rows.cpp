#include "analysis/compare/class_rows.h"

#include <map>

#include "analysis/compare/evidence.h"
#include "analysis/tables/class_times.h"

namespace warpsight {

RowChanges classes_of_tables(const Samples& samples) {
  const bool are_whole = all_runs(samples, [](const SteppedRun& run) {
    return run.run().diagnostics.count(DiagnosticCode::RowsCut) == 0 &&
           run.analysed->totals.of(Kind::Kernel).time > 0;
  });
  if (!are_whole) return {};
  std::map<std::string_view, BothSides<std::vector<Nanos>>> times;
  for (const std::size_t side : kSides) {
    for (std::size_t i = 0; i < samples[side].size(); ++i) {
      for (const SteppedRun& run : samples[side][i]) {
        for (const ClassTime& total : time_by_class(run.analysed->table)) {
          BothSides<std::vector<Nanos>>& of_class = times[total.name];
          for (const std::size_t each : kSides) of_class[each].resize(samples[each].size());
          of_class[side][i] += total.time;
        }
      }
    }
  }
  RowChanges rows;
  for (auto& [key, of_class] : times) {
    const std::string name(key);
    RowChange& row = rows.emplace_back(RowChange{
        .name = name, .short_name = name, .kind = Kind::Kernel, .reason = std::string(kSameClass)});
    row.time = change_between(std::move(of_class));
    row.before = OpRow{{.name = name, .kind = Kind::Kernel, .gpu_self = row.time.before}, name};
    row.after = OpRow{{.name = name, .kind = Kind::Kernel, .gpu_self = row.time.after}, name};
  }
  return rows;
}

}  // namespace warpsight
