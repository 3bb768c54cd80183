#include "app/gui/pages/page_controller.h"

#include "app/gui/workspace/documents.h"
#include "report/pages/reports.h"
#include "views/common/background_task.h"

namespace warpsight {

PageController::PageController(const PageContext& context) : context_(context) {
  connect(&context.workspace, &Workspace::closing, this, &PageController::let_go);
}

DocumentSource PageController::document() const {
  const std::optional<TableSnapshot> shown = table();
  if (!shown) return {};
  const std::vector<RunPtr> runs = runs_on_show();
  return [grid = shown->grid,
          heading = runs.empty() ? "Warpsight" : runs[0]->label](const ReportOptions& options) {
    Grid rows = grid();
    if (rows.rows.empty()) throw Error("This page has no rows to save.");
    return grid_document(heading, std::move(rows), options);
  };
}

void PageController::close_run() {
  documents().close({workspace().current()});
}

BackgroundTask* PageController::new_task() {
  auto* task = new BackgroundTask(this);
  connect(task, &BackgroundTask::failed, &workspace(), &Workspace::failed);
  return task;
}

}  // namespace warpsight
