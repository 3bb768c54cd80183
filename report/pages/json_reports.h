#pragma once

#include "report/pages/reports.h"

// The JSON of info, table and sql. Programs depend on these keys: add to them, and never rename
// one.
namespace warpsight {

std::string info_json(const std::vector<IndexedRun>& runs);
std::string table_json(const std::vector<IndexedRun>& runs);
std::string query_json(const Grid& grid);

}  // namespace warpsight
