#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/steps/scope.h"
#include "storage/document/query.h"

namespace warpsight {

struct AnsweredInPlace {
  db::QueryResult result;
  std::vector<RunPtr> outlines;  // For their diagnostics. They have no events.
};

// Runs a query on a saved file where it lies. Empty if the inputs have to be opened and copied.
std::optional<AnsweredInPlace> query_in_place(const std::vector<std::string>& inputs,
                                              const Scope& scope, std::string_view sql,
                                              const db::QueryLimits& limits, Progress& progress);

}  // namespace warpsight
