#include "app/gui/run_list.h"

#include <algorithm>

#include "app/gui/workspace/workspace.h"

namespace warpsight {

RunList::RunList(Workspace& workspace) : workspace_(workspace) {
  setObjectName("run_list");
  connect(&workspace, &Workspace::runs_changed, this, &RunList::list_runs);
  connect(&workspace, &Workspace::analysed, this, &RunList::list_runs);
  connect(&workspace, &Workspace::choice_changed, this, &RunList::mark_current);
  connect(this, &TableView::row_chosen, this, [this](const TableModel::RowRef& place) {
    const std::vector<RunPtr>& runs = workspace_.session().runs();
    if (place.row < runs.size()) workspace_.choose(runs[place.row]);
  });
}

// A run has no time until it has been analysed.
void RunList::list_runs() {
  Session& session = workspace_.session();
  std::vector<Totals> totals;
  for (const RunPtr& run : session.runs()) {
    const AnalysedRunPtr analysed = session.ready<AnalysedRun>(run);
    totals.push_back(analysed ? analysed->totals : Totals());
  }
  const bool by_gpu =
      std::ranges::any_of(totals, [](const Totals& each) { return each.gpu_time.has_value(); });
  Grid grid{
      {{"label", "Run", Unit::Name}, {"time", by_gpu ? "GPU time" : "Self CPU", Unit::Duration}}};
  for (const std::string& label : session.short_labels()) {
    const Totals& own = totals[grid.rows.size()];
    const bool is_digest = session.runs()[grid.rows.size()]->digest != nullptr;
    grid.rows.push_back(
        {is_digest ? label + " (digest)" : label, to_cell(by_gpu ? own.gpu_time : own.cpu_self)});
  }
  TableData list = table_data(std::move(grid));
  list.full_name = [runs = session.runs()](std::size_t row) {
    return runs[row]->label + "\n" + runs[row]->source;
  };
  show_data(std::move(list), {});
  mark_current();
}

void RunList::mark_current() {
  const std::vector<RunPtr>& runs = workspace_.session().runs();
  const auto current = std::ranges::find(runs, workspace_.current());
  if (current != runs.end()) mark_row(static_cast<std::size_t>(current - runs.begin()));
}

}  // namespace warpsight
