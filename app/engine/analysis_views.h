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

}  // namespace warpsight
