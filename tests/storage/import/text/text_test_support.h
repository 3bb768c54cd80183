#pragma once

#include <algorithm>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include <gmock/gmock.h>

#include "storage/model/run.h"
#include "tests/support/files.h"
#include "tests/support/traces.h"

namespace warpsight::test {

// "kernel scale", for each row.
inline std::vector<std::string> kinds_and_names(const Run& run) {
  std::vector<std::string> rows;
  rows.reserve(run.summary.rows.size());
  for (const SummaryRow& row : run.summary.rows)
    rows.push_back(std::string(kind_name(row.kind)) + " " + row.name);
  return rows;
}

inline std::vector<std::string> labels_of(const std::vector<Run>& runs) {
  std::vector<std::string> labels;
  labels.reserve(runs.size());
  for (const Run& run : runs) labels.push_back(run.label);
  return labels;
}

inline Metric metric_named(const Run& run, const std::string& name) {
  const auto found = std::ranges::find(run.metrics, name, &Metric::name);
  if (found == run.metrics.end()) throw std::out_of_range("no metric " + name);
  return *found;
}

inline std::vector<std::string> dropped_places(const Run& run) {
  std::vector<std::string> places;
  for (const Diagnostic& diagnostic : run.diagnostics.all()) {
    if (diagnostic.code == DiagnosticCode::Dropped)
      places.insert(places.end(), diagnostic.places.begin(), diagnostic.places.end());
  }
  return places;
}

}  // namespace warpsight::test
