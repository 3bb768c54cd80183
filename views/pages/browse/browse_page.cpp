#include "views/pages/browse/browse_page.h"

#include <QSplitter>

#include "report/tables/overview_grids.h"
#include "views/common/qt_text.h"
#include "views/common/widgets.h"
#include "views/tables/table_view.h"
#include "views/timeline/timeline_view.h"

namespace warpsight {
namespace {

void show_top_rows(TableView* view, const char* title, const OpTable& table,
                   const std::vector<const OpRow*>& rows) {
  Grid grid = for_people(top_row_grid(table, rows));
  if (!rows.empty()) grid.headings[0].title = title;
  view->setVisible(!rows.empty());
  view->show_data(table_data(std::move(grid)), {});
}

}  // namespace

BrowsePage::BrowsePage(Renderer renderer)
    : timeline_(named("sketch", new TimelineView(renderer))),
      name_(new LineLabel),
      runs_(named("browsed_runs", new Choice)),
      note_(named("browse_note", new LineLabel({}, "quiet"))),
      load_part_(button(tr("Load this part"), "primary", [this] { emit part_wanted(); })),
      load_all_(button(tr("Load all"), [this] { emit all_wanted(); })),
      close_(button(tr("Close"), [this] { emit dismissed(); })),
      headline_(named("browse_headline", paragraph({}))),
      kernels_(named("browse_kernels", new TableView)),
      ops_(named("browse_ops", new TableView)),
      results_(column_of({headline_, {splitter_of(Qt::Horizontal, kernels_, ops_, {1, 1}), 1}})) {
  load_part_->setToolTip(tr("Opens the selected range, or else what is in view, on every page."));
  headline_->setContentsMargins(10, 8, 10, 8);
  QWidget* bar = surface("panel");
  row_layout(bar, {10, 6, 10, 6}, 8, {name_, runs_, {note_, 1}, load_part_, load_all_, close_});
  column_layout(this, {}, 0,
                {bar, {splitter_of(Qt::Vertical, timeline_, results_, {620, 260}), 1}});
  setFocusProxy(timeline_);
  connect(runs_, &QComboBox::activated, this, &BrowsePage::run_chosen);
}

void BrowsePage::begin(const QString& name, const QStringList& runs) {
  name_->setText(name);
  note_->clear();
  runs_->clear();
  runs_->addItems(runs);
  runs_->setVisible(runs.size() > 1);
  for (QPushButton* each : {load_part_, load_all_, close_}) each->setVisible(!runs.isEmpty());
  show_results(nullptr, nullptr);
  timeline_->clear();
}

void BrowsePage::show_note(const QString& note) {
  note_->setText(note);
}

void BrowsePage::allow_loading(bool of_part, bool of_all) {
  load_part_->setEnabled(of_part);
  load_all_->setEnabled(of_all);
}

void BrowsePage::show_results(const AnalysedRun* results, const Overview* overview) {
  results_->setVisible(results != nullptr);
  if (results == nullptr) return;
  headline_->setVisible(overview != nullptr);
  if (overview != nullptr) headline_->setText(qt(overview->headline));
  const OpTable& table = results->table;
  show_top_rows(kernels_, "Kernels and copies of the whole run", table,
                top_kernels(table, TableModel::kMostRows));
  show_top_rows(ops_, "Ops of the whole run", table, top_ops(table, TableModel::kMostRows));
}

std::size_t BrowsePage::chosen_run() const {
  return static_cast<std::size_t>(std::max(0, runs_->currentIndex()));
}

}  // namespace warpsight
