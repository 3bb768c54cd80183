#include "report/tables/path_grids.h"

#include "base/statistics.h"
#include "report/tables/overview_grids.h"

namespace warpsight {

Grid path_row_grid(const CriticalPath& path, const std::vector<PathRow>& rows, std::string noun) {
  const bool shows_rank = path.graph->job && &rows != &path.ranks;
  Grid grid{{{"name", "", Unit::Name},
             {"short_name", std::move(noun), Unit::Name},
             {"kind", "Kind"},
             {"rank", shows_rank ? "Rank" : "", Unit::Number},
             {"ns", "On the path", Unit::Duration},
             {"share", "Share", Unit::Share},
             time_column("off_path", "Off it"),
             time_column("slack", "Slack"),
             {"target", "", Unit::Name}}};
  for (const PathRow& row : rows) {
    grid.rows.push_back(
        {row.name, row.short_name, row.kind ? Cell(std::string(kind_name(*row.kind))) : Cell(),
         to_cell(path.rank_of(row.run)), row.time, share_of(row.time, path.step_time),
         row.total ? Cell(*row.total - row.time) : Cell(), to_cell(row.slack),
         text_or_unknown(row.target)});
  }
  return grid;
}

Grid path_part_grid(const PartTimes& parts, Nanos step_time) {
  Grid grid{{{"part", ""},
             {"title", "Part"},
             {"ns", "On the path", Unit::Duration},
             {"share", "Share", Unit::Share}}};
  for (const TimePart& part : parts_of(parts))
    grid.rows.push_back({std::string(part.key), std::string(part.title), part.time,
                         share_of(part.time, step_time)});
  return grid;
}

Grid path_wait_grid(const CriticalPath& path) {
  Grid grid{{{"name", "Work", Unit::Name},
             {"awaited", "Waited for", Unit::Name},
             {"rank", path.graph->job ? "Rank" : "", Unit::Number},
             {"ns", "Waited", Unit::Duration},
             {"count", "Waits in all", Unit::Count},
             {"source", "Known from"}}};
  for (const PathWait& wait : path.waits) {
    grid.rows.push_back({wait.waiter, wait.awaited, to_cell(path.rank_of(wait.run)), wait.time,
                         wait.count, std::string(wait.is_inferred ? "inferred" : "recorded")});
  }
  return grid;
}

}  // namespace warpsight
