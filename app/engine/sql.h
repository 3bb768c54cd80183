#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "report/tables/columns.h"
#include "storage/document/query.h"

// What the SQL page offers besides running a query.
namespace warpsight {

struct SqlExample {
  std::string_view title;
  std::string_view query;
};

std::span<const SqlExample> sql_examples();
// The first that reads what the run holds.
const SqlExample& example_for(const Run& run);

// The rows as they are, under headings that set numbers apart from text.
Grid query_grid(db::QueryResult result);

// The place in a run that a row of a result is about.
struct SqlLead {
  std::size_t run = 0;
  // One of these.
  EventId event = kNoEvent;
  std::optional<Interval> time;
  std::string name;
};

// By the cell if it holds an event's id, and else by the row's first such id, its time or its name.
// `shown_run` is taken for a row that names no run.
std::optional<SqlLead> lead_of(const db::QuerySession& session, const Grid& result,
                               bool reads_event_ids, std::size_t row, std::size_t column,
                               std::size_t shown_run);

}  // namespace warpsight
