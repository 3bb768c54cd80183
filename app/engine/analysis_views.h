#pragma once

#include <functional>
#include <string>
#include <vector>

#include "app/engine/session.h"
#include "storage/document/query.h"

namespace warpsight {

// Steps, gaps, findings, layers, the op table and the critical path, as views for SQL. `runs` is
// called only when a query names one of them. `session` must outlive the views.
using RunSource = std::function<std::vector<RunPtr>(Progress&)>;
std::vector<db::ComputedView> analysis_views(const RunSource& runs, Session& session,
                                             const std::string& step_range = {});

// Queries on open runs, with those views.
class RunQueries {
 public:
  explicit RunQueries(const std::vector<RunPtr>& runs, const std::string& step_range = {})
      : queries_(runs, analysis_views([runs](Progress& /*progress*/) { return runs; }, session_,
                                      step_range)) {}

  db::QueryResult run(const std::string& sql, Progress& progress, const db::QueryLimits& limits) {
    return queries_.run(sql, progress, limits);
  }

 private:
  Session session_;
  db::QuerySession queries_;
};

}  // namespace warpsight
