#pragma once

#include "analysis/tables/op_table.h"

namespace warpsight {

// The events that a row of the table made with `spec` stands for, in time order. With `work`, which
// is one of the row's, the launches of that.
std::vector<EventId> events_of_row(const Timeline& timeline, const TableSpec& spec,
                                   const OpRow& row, const OpRow::Work* work = nullptr,
                                   const std::stop_token& stop = {});

// The `group` of the row that an event counts in.
std::string group_of_event(const Timeline& timeline, GroupBy group_by, EventId event);

}  // namespace warpsight
