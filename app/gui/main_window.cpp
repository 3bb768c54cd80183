#include "app/gui/main_window.h"

#include <QButtonGroup>
#include <QSplitter>
#include <QStackedWidget>
#include <QStatusBar>
#include <algorithm>
#include <array>

#include "analysis/run/notes.h"
#include "app/gui/compare_controller.h"
#include "app/gui/drill_pages.h"
#include "app/gui/notice_bar.h"
#include "app/gui/overview_controller.h"
#include "app/gui/remembered_layout.h"
#include "app/gui/start_page.h"
#include "app/gui/table_export.h"
#include "base/units.h"
#include "views/common/background_task.h"
#include "views/common/qt_text.h"
#include "views/common/widgets.h"
#include "views/pages/compare/compare_page.h"
#include "views/pages/run/run_page.h"
#include "views/tables/table_view.h"
#include "views/timeline/find_box.h"
#include "views/timeline/timeline_view.h"

namespace warpsight {
namespace {

enum Page { kStartPage, kRunPage, kComparePage };
// The overview shares the run page's place, beside the list of runs.
constexpr int kOverviewButton = kComparePage + 1;

constexpr int kKernelsButton = kOverviewButton + 100;
constexpr int kSqlButton = kKernelsButton + 1;

TableData run_list_of(const Session& session) {
  const bool by_gpu = std::ranges::any_of(
      session.runs(), [](const OpenRun& run) { return run.analysed->totals.gpu_time.has_value(); });
  Grid grid{
      {{"label", "Run", Unit::Name}, {"time", by_gpu ? "GPU time" : "Self CPU", Unit::Duration}}};
  const std::vector<std::string> labels = session.short_labels();
  for (const OpenRun& run : session.runs()) {
    const Totals& totals = run.analysed->totals;
    grid.rows.push_back(
        {labels[grid.rows.size()], to_cell(by_gpu ? totals.gpu_time : totals.cpu_self)});
  }
  TableData list = table_data(std::move(grid));
  list.full_name = [runs = session.stored_runs()](std::size_t row) {
    return runs[row]->label + "\n" + runs[row]->source;
  };
  return list;
}

std::string status_of(const AnalysedRun& analysed) {
  const Run& run = *analysed.run;
  std::string status = run.label + " · " +
                       (run.timeline ? format_count(analysed.totals.events, "event")
                                     : format_count(std::ssize(analysed.table.rows), "row"));
  if (!analysed.steps.all.empty())
    status += " · " + format_count(std::ssize(analysed.steps.all), "step");
  return status + " · " +
         (run.diagnostics.all().empty()
              ? "nothing repaired or lost"
              : format_count(std::ssize(run.diagnostics.all()), "diagnostic"));
}

}  // namespace

MainWindow::MainWindow(Renderer renderer)
    : task_(new BackgroundTask(this)),
      start_page_(new StartPage),
      run_page_(new RunPage(renderer)),
      overview_page_(new OverviewPage),
      overviewer_(new OverviewController(overview_page_, run_page_)),
      drill_pages_(new DrillPages(run_page_)),
      run_views_(new QStackedWidget),
      compare_page_(new ComparePage(renderer)),
      comparer_(new CompareController(compare_page_)),
      run_list_(new TableView),
      pages_(new QStackedWidget),
      page_buttons_(new QButtonGroup(this)),
      banner_(new Banner),
      progress_(new ProgressStrip(task_)),
      status_(new LineLabel({}, "quiet")) {
  auto* with_list = new QSplitter;
  with_list->addWidget(run_list_);
  run_views_->addWidget(overview_page_);
  run_views_->addWidget(run_page_);
  run_views_->addWidget(drill_pages_->kernel_page());
  run_views_->addWidget(drill_pages_->sql_page());
  with_list->addWidget(run_views_);
  with_list->setStretchFactor(1, 1);
  with_list->setSizes({290, 1000});
  with_list->setHandleWidth(1);
  run_list_->setObjectName("run_list");
  // Or a hidden page, laid out for no run, would squeeze the list and widen the window.
  run_views_->setMinimumWidth(960);
  for (QWidget* page : std::initializer_list<QWidget*>{start_page_, with_list, compare_page_})
    pages_->addWidget(page);
  auto* centre = new QWidget;
  QVBoxLayout* layout = column_layout(centre);
  layout->addWidget(make_tool_bar());
  layout->addWidget(banner_);
  layout->addWidget(pages_, 1);
  setCentralWidget(centre);
  status_->setObjectName("status");
  status_->setContentsMargins(8, 0, 0, 0);
  statusBar()->addWidget(status_, 1);
  statusBar()->setSizeGripEnabled(false);
  make_menus();
  setAcceptDrops(true);
  setWindowIcon(QIcon(":/warpsight.png"));
  remember_dividers(*this);
  for (TimelineView* view : findChildren<TimelineView*>()) {
    find_box_->serve(view);
    connect(view, &TimelineView::marks_changed, this, &MainWindow::show_whether_saved);
  }

  connect(task_, &BackgroundTask::failed, this, &MainWindow::report_failure);
  connect(task_, &BackgroundTask::ended, this, [this] {
    for (auto& work : std::exchange(waiting_, {})) start(std::move(work));
  });
  connect(comparer_, &CompareController::failed, this, &MainWindow::report_failure);
  connect(comparer_, &CompareController::runs_added, this,
          [this](const Arrival& arrival) { receive(arrival, View::Compare); });
  connect(comparer_, &CompareController::updated, this, [this] {
    if (is_comparing()) show_compare();
  });
  connect(overviewer_, &OverviewController::failed, this, &MainWindow::report_failure);
  connect(overviewer_, &OverviewController::run_chosen, this, &MainWindow::choose_run);
  connect(overviewer_, &OverviewController::timeline_wanted, this,
          [this] { show_page(run_page_); });
  connect_tables();
  connect(run_page_, &RunPage::rank_chosen, this, &MainWindow::choose_run);
  connect(run_list_, &TableView::row_chosen, this,
          [this](const TableModel::RowRef& place) { show_run(place.row); });
  connect(start_page_, &StartPage::open_requested, this, &MainWindow::ask_to_open);
  connect(start_page_, &StartPage::paste_requested, this, &MainWindow::open_clipboard);
  connect(start_page_, &StartPage::record_requested, this, &MainWindow::show_record_page);
  connect(start_page_, &StartPage::sample_requested, this,
          [this](const std::string& kind) { open_sample(View::Automatic, kind); });
  connect(start_page_, &StartPage::file_requested, this,
          [this](const QString& path) { open_files({path}); });
  refresh_runs(0);
}

void MainWindow::connect_tables() {
  connect(drill_pages_, &DrillPages::run_chosen, this, &MainWindow::choose_run);
  connect(drill_pages_, &DrillPages::page_wanted, this, &MainWindow::show_page);
  connect(drill_pages_, &DrillPages::failed, this, &MainWindow::report_failure);
  table_export_ = new TableExport(this, session_);
  connect(table_export_, &TableExport::failed, this, &MainWindow::report_failure);
  connect(table_export_, &TableExport::done, this,
          [this](const QString& message) { statusBar()->showMessage(message, 5000); });
}

QWidget* MainWindow::make_tool_bar() {
  QWidget* bar = surface("panel");
  QHBoxLayout* layout = row_layout(bar, {10, 4, 10, 7}, 6);
  layout->addWidget(button(tr("Open"), [this] { ask_to_open(); }));
  layout->addWidget(button(tr("Paste"), [this] { open_clipboard(); }));
  layout->addWidget(save_button_ = button(tr("Save"), [this] { ask_to_save(); }));
  layout->addSpacing(24);
  page_buttons_->addButton(button(tr("Overview"), [this] { show_page(overview_page_); }),
                           kOverviewButton);
  page_buttons_->addButton(button(tr("Timeline"), [this] { show_page(run_page_); }), kRunPage);
  page_buttons_->addButton(
      button(tr("Kernels"), [this] { show_page(drill_pages_->kernel_page()); }), kKernelsButton);
  page_buttons_->addButton(button(tr("Compare"), [this] { show_compare(); }), kComparePage);
  page_buttons_->addButton(button(tr("SQL"), [this] { show_page(drill_pages_->sql_page()); }),
                           kSqlButton);
  page_buttons_->addButton(record_button_ = button(tr("Record"), [this] { show_record_page(); }));
  for (QAbstractButton* page : page_buttons_->buttons()) {
    page->setCheckable(true);
    layout->addWidget(page);
  }
  page_buttons_->button(kComparePage)->setToolTip(tr("Needs two runs: open or paste another."));
  layout->addStretch();
  layout->addWidget(progress_);
  layout->addWidget(find_box_ = new FindBox);
  return bar;
}

bool MainWindow::is_busy() const {
  return std::ranges::any_of(findChildren<BackgroundTask*>(), &BackgroundTask::is_running);
}

bool MainWindow::is_comparing() const {
  return pages_->currentIndex() == kComparePage;
}

bool MainWindow::shows_overview() const {
  return !is_comparing() && run_views_->currentWidget() == overview_page_;
}

TimelineView* MainWindow::timeline() const {
  return is_comparing() ? compare_page_->timeline() : run_page_->timeline();
}

void MainWindow::receive(const Arrival& arrival, View view) {
  const std::size_t first = session_.runs().size();
  session_.add(arrival);
  for (const std::string& message : arrival.passed_over)
    passed_over_.push_back(tr("Passed over %1.").arg(one_line(message)));
  if (passed_over_.size() > 3)
    passed_over_ = {passed_over_[0], tr("And %1 more files.").arg(passed_over_.size() - 1)};
  const QStringList passed_over = passed_over_;
  run_views_->setCurrentWidget(view == View::Timeline  ? run_page_
                               : view == View::Kernels ? drill_pages_->kernel_page()
                               : view == View::Sql     ? drill_pages_->sql_page()
                                                       : overview_page_);
  refresh_runs(first);

  const bool has_two_inputs = arrival.by_input.size() == 2;
  comparer_->choose(has_two_inputs ? arrival.by_input[0] : Side(),
                    has_two_inputs ? arrival.by_input[1] : Side());
  if (view == View::Compare && session_.runs().size() < 2) {
    report_failure(tr("%1 holds one run. Open a second to compare it with.")
                       .arg(one_line(arrival.runs[0].analysed->run->source)));
  } else if (view == View::Compare || (view == View::Automatic && arrival.is_pair)) {
    passed_over_ = passed_over;
    show_compare();
  }
}

void MainWindow::close_run() {
  if (session_.runs().empty()) return;
  once_marks_are_safe({session_.runs()[current_run_]},
                      [this, run = session_.runs()[current_run_].analysed] {
                        const std::vector<OpenRun>& runs = session_.runs();
                        const auto index = static_cast<std::size_t>(
                            std::ranges::find(runs, run, &OpenRun::analysed) - runs.begin());
                        if (index == runs.size()) return;
                        session_.remove(index);
                        document_.clear();  // Saving there would now drop a run from it.
                        refresh_runs(index == 0 ? 0 : index - 1);
                      });
}

void MainWindow::refresh_runs(std::size_t current) {
  const auto is_open = [this](const OpenRun& run) {
    return std::ranges::count(session_.runs(), run.analysed, &OpenRun::analysed) > 0;
  };
  if (!std::ranges::all_of(last_recording_.second.runs, is_open)) last_recording_ = {};
  const std::size_t count = session_.runs().size();
  comparer_->offer(session_.sides());
  run_list_->show_data(run_list_of(session_), {});
  run_list_->setVisible(count > 1);
  save_button_->setEnabled(count > 0);
  for (QAbstractButton* page : page_buttons_->buttons())
    page->setVisible(count > 0 || page == record_button_);
  if (count == 0) {
    page_buttons_->setExclusive(false);
    record_button_->setChecked(false);
    page_buttons_->setExclusive(true);
  }
  page_buttons_->button(kComparePage)->setEnabled(count > 1);
  if (count > 0) return show_run(current);
  document_.clear();
  run_page_->show_run({});
  overviewer_->show({}, nullptr);
  drill_pages_->show(session_, 0);
  pages_->setCurrentIndex(kStartPage);
  describe_runs({});
}

void MainWindow::show_run(std::size_t index) {
  if (index >= session_.runs().size()) return;
  current_run_ = index;
  const OpenRun& run = session_.runs()[index];
  pages_->setCurrentIndex(kRunPage);
  constexpr std::array<int, 4> kButtonOfView = {kOverviewButton, kRunPage, kKernelsButton,
                                                kSqlButton};
  page_buttons_->button(kButtonOfView[static_cast<std::size_t>(run_views_->currentIndex())])
      ->setChecked(true);
  page_buttons_->button(kRunPage)->setText(run.scene ? tr("Timeline") : tr("Summary"));
  run_list_->mark_row(index);
  run_page_->show_run(run);
  drill_pages_->show(session_, index);
  overviewer_->show(session_.opened_with(index), run.analysed);
  if (!run_list_->hasFocus()) run_views_->currentWidget()->setFocus();
  describe_runs({run.analysed});
}

void MainWindow::choose_run(const AnalysedRunPtr& run) {
  const std::vector<OpenRun>& runs = session_.runs();
  const auto index =
      static_cast<std::size_t>(std::ranges::find(runs, run, &OpenRun::analysed) - runs.begin());
  if (index != current_run_) show_run(index);
}

void MainWindow::show_page(QWidget* page) {
  run_views_->setCurrentWidget(page);
  show_run(current_run_);
}

void MainWindow::show_compare() {
  if (session_.runs().size() < 2) return;
  pages_->setCurrentIndex(kComparePage);
  page_buttons_->button(kComparePage)->setChecked(true);
  compare_page_->setFocus();
  comparer_->update();
  const Sides& shown = comparer_->shown();
  if (!shown.before.empty() && !comparer_->is_comparing())
    describe_runs({shown.before[0], shown.after[0]});
}

// The title, the status line, and a banner for what was repaired or lost.
void MainWindow::describe_runs(const std::vector<AnalysedRunPtr>& runs) {
  QStringList labels;
  QStringList statuses;
  const bool has_passed_over = !passed_over_.isEmpty();
  QStringList warnings = std::exchange(passed_over_, {});
  for (const AnalysedRunPtr& analysed : runs) {
    labels.push_back(one_line(analysed->run->label));
    statuses.push_back(one_line(status_of(*analysed)));
    for (const Diagnostic& diagnostic : analysed->run->diagnostics.all()) {
      if (severity_of(diagnostic.code) == Severity::Warning)
        warnings.push_back(labels.back() + ": " + one_line(describe(diagnostic)) + ".");
    }
  }
  // Qt shows "[*]" as a star while there are unsaved marks, and a doubled one as itself.
  setWindowTitle(labels.isEmpty()
                     ? "Warpsight[*]"
                     : labels.join(" → ").replace("[*]", "[*][*]") + "[*] – Warpsight");
  show_whether_saved();
  status_->setText(statuses.join("    →    "));
  // What was dismissed stays away, and an error stays, for as long as the same runs are shown.
  const auto is_same = [](const std::weak_ptr<const AnalysedRun>& was, const AnalysedRunPtr& is) {
    return was.lock() == is;
  };
  if (!has_passed_over && std::ranges::equal(described_, runs, is_same)) return;
  described_.assign(runs.begin(), runs.end());
  banner_->show_message(tr("Warning"), warnings.join('\n'));
}

void MainWindow::report_failure(const QString& message) {
  banner_->show_message(tr("Error"), message);
  emit failed(message);
}

}  // namespace warpsight
