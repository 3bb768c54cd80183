#pragma once

#include "analysis/path/critical_path.h"
#include "report/tables/columns.h"

// A critical path as tables. A column with no title is only for programs.
namespace warpsight {

// `rows` are one of the path's lists, and `noun` is the title of their names.
Grid path_row_grid(const CriticalPath& path, const std::vector<PathRow>& rows, std::string noun);
Grid path_part_grid(const PartTimes& parts, Nanos step_time);
Grid path_wait_grid(const CriticalPath& path);

}  // namespace warpsight
