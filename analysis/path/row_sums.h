#pragma once

#include <map>
#include <optional>

#include "analysis/index/places.h"
#include "analysis/path/critical_path.h"
#include "analysis/path/targets.h"
#include "analysis/python/python_profile.h"

namespace warpsight {

inline constexpr std::string_view kBetweenOps = "(outside any op)";

// Sums the time of one run by row, by op and by layer, over all steps.
class PathSums {
 public:
  PathSums(const GraphRun& run, std::size_t index, bool wants_layers);

  // `event` is the innermost one, or kNoEvent. `thread` is empty unless the time is the host's.
  void add_on_path(PathPart part, Interval span, EventId event, std::optional<ThreadId> thread);
  // Takes all time, that of the path too. It may run beside add_on_path() and add_lag().
  void add_any(Nanos time, EventId event, Nanos slack);
  // The time before `work` starts, which is in no event.
  void add_lag(PathPart part, Nanos time, EventId work);

  // Appends its rows to those of `path`.
  void finish(CriticalPath& path) &&;

 private:
  struct Sum {
    Nanos on_path = 0;
    Nanos total = 0;
    double slack = 0;  // Times the time that has it.
    EventId example = kNoEvent;
    std::pair<bool, Nanos> example_rank;
    Nanos on_gpu = 0;

    void take_example(EventId event, std::pair<bool, Nanos> rank);
    void add(const Sum& other);
  };

  std::size_t row_of(EventId event) const;
  std::size_t op_of(EventId event) const;
  PathRow row_from(const Sum& sum, PathRow row) const;
  void add_named_rows(const std::vector<Sum>& sums, std::vector<PathRow>& rows) const;
  std::vector<PathRow> python_rows();
  void add_layer_rows(std::vector<PathRow>& rows);

  const Timeline& timeline_;
  std::size_t index_;
  ShownNames shown_;
  BySymbol<bool> is_step_mark_;
  PythonIndex python_;
  PythonProfile between_ops_;
  std::optional<ThreadId> main_;
  std::optional<Places> places_;
  // By symbol, and then the time in no event.
  std::vector<Sum> rows_;
  std::vector<Sum> ops_;
  std::vector<Sum> any_rows_;
  std::vector<Sum> any_ops_;
  std::map<ModuleId, Sum> layers_;
  std::map<PathPart, Sum> lags_;
};

}  // namespace warpsight
