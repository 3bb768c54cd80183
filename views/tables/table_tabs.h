#pragma once

#include <memory>
#include <stop_token>
#include <string>
#include <vector>

#include "analysis/run/analysed_run.h"
#include "base/name_filter.h"
#include "views/tables/table_model.h"

// Which rows and columns each tab of a run's table has. All of it may run on any thread.
namespace warpsight {

struct TableTabs {
  enum Tab { Ops, Kernels, Copies, Calls, Ranges, Python, All, Tree, Measurements, Metrics };
  static constexpr int kTabCount = Metrics + 1;
};

const char* tab_title(TableTabs::Tab tab);
// The first tab that lists this kind.
TableTabs::Tab tab_of(Kind kind);
bool tab_lists(TableTabs::Tab tab, Kind kind);
bool has_rows(const AnalysedRun& run, TableTabs::Tab tab);

// The keys of the columns that a tab has until the user chooses others.
std::vector<std::string> usual_columns(TableTabs::Tab tab);
// As the tab calls it.
std::string column_title(const Heading& heading, TableTabs::Tab tab);

struct TabRequest {
  TableTabs::Tab tab = TableTabs::Ops;
  NameFilter filter;
  // Those that are unknown in every row are left out.
  std::vector<std::string> columns;
};

// The rows of an op table. An op expands to the work that it launched, and a class to its kernels.
TableData op_rows(const std::shared_ptr<const OpTable>& table, const TabRequest& request,
                  const std::stop_token& stop);
// A run's measurements or metrics.
TableData reading_rows(const Run& run, const TabRequest& request);

}  // namespace warpsight
