#include <QElapsedTimer>
#include <QTimer>
#include <algorithm>

#include "app/engine/analysis_views.h"
#include "app/engine/sql.h"
#include "app/gui/pages/page_controller.h"
#include "base/text.h"
#include "base/units.h"
#include "report/pages/reports.h"
#include "views/common/add_action.h"
#include "views/common/large_work.h"
#include "views/common/qt_text.h"
#include "views/pages/run/run_page.h"
#include "views/pages/sql/sql_page.h"

namespace warpsight {
namespace {

constexpr db::QueryLimits kLimits{.rows = 1'000'000};

// Values stay exact, as the query gave them. Only a span of time is shown with its unit.
TableData rows_of(const std::shared_ptr<const Grid>& grid) {
  TableData rows{grid->headings, grid->rows.size(),
                 [grid](std::size_t row, std::size_t column) { return grid->rows[row][column]; }};
  for (std::size_t column = 0; column < rows.headings.size(); ++column) {
    Heading& heading = rows.headings[column];
    const bool is_moment = heading.key == "start_ns" || heading.key == "end_ns" ||
                           heading.key == "time_ns" || heading.key == "offset_ns";
    if (!heading.is_text() && heading.key.ends_with("_ns") && !is_moment)
      heading.unit = Unit::Duration;
    const auto is_long = [&](const std::vector<Cell>& row) {
      const auto* text = std::get_if<std::string>(&row[column]);
      return text != nullptr && text->size() > 20;
    };
    if (std::ranges::none_of(grid->rows, is_long)) rows.narrow_keys.push_back(heading.key);
  }
  return rows;
}

// Runs the page's queries in the background, on all open runs.
class SqlController : public PageController {
 public:
  explicit SqlController(const PageContext& context);

  QWidget* widget() const override { return page_; }
  void show() override;
  void let_go() override;
  void add_actions(QMenu* menu) override;
  std::optional<TableSnapshot> table() const override {
    return result_ ? std::optional(page_->snapshot()) : std::nullopt;
  }
  DocumentSource document() const override;

 private:
  void run(const std::string& query);
  void cancel();
  std::optional<SqlLead> lead_at(std::size_t row, std::size_t column) const;
  void follow(std::size_t row, std::size_t column);

  SqlPage* page_ = new SqlPage;
  BackgroundTask* task_ = new BackgroundTask(this);
  QTimer poll_;
  bool has_schema_ = false;
  std::shared_ptr<db::QuerySession> database_;
  std::shared_ptr<const Grid> result_;
  std::string query_;  // The one that gave the result.
  bool reads_event_ids_ = false;
};

SqlController::SqlController(const PageContext& context) : PageController(context) {
  for (const SqlExample& each : sql_examples()) page_->add_example(qt(each.title), qt(each.query));
  connect(page_, &SqlPage::query_wanted, this, &SqlController::run);
  connect(page_, &SqlPage::cell_activated, this, &SqlController::follow);
  connect(page_, &SqlPage::cancel_wanted, this, &SqlController::cancel);
  connect(task_, &BackgroundTask::failed, this,
          [this](const QString& message) { page_->show_error(message); });
  connect(task_, &BackgroundTask::ended, &poll_, &QTimer::stop);
  connect(&poll_, &QTimer::timeout, this, [this] {
    const Progress* progress = task_->progress();
    if (progress == nullptr || progress->stage().empty()) return;
    const double done = progress->fraction();
    page_->show_progress(qt(progress->stage()) +
                         (done < 0 ? "…" : QString(": %1 %").arg(qRound(done * 100))));
  });
}

void SqlController::show() {
  // The schema is read only now, to keep it out of the application's start.
  if (!std::exchange(has_schema_, true)) {
    std::vector<SqlPage::View> views;
    for (db::View& view : db::documented_views())
      views.push_back({std::move(view.name), std::move(view.columns)});
    for (db::View& view : analysis_views({}, session()))
      views.push_back({std::move(view.name), std::move(view.columns)});
    page_->show_schema(std::move(views));
  }
  if (!result_) page_->suggest(qt(example_for(*workspace().current()).query));
  if (database_ && database_->runs() == session().runs()) return;
  let_go();
  const auto open_runs = [runs = session().runs()](Progress& /*progress*/) { return runs; };
  database_ = own_large(
      std::make_unique<db::QuerySession>(session().runs(), analysis_views(open_runs, session())));
}

// The result goes too, since its ids would mean other events.
void SqlController::let_go() {
  if (result_ || task_->is_running())
    page_->show_result({}, tr("The open runs have changed. Run the query again."));
  task_->cancel();
  result_.reset();
  database_.reset();
}

void SqlController::add_actions(QMenu* menu) {
  add_action(
      menu, tr("Run the query"), "Ctrl+Return; Ctrl+Enter", [this] { page_->run(); },
      [this] { return page_->isVisible(); });
  add_action(
      menu, tr("Cancel the query"), "", [this] { cancel(); },
      [this] { return task_->is_running(); });
}

// A query is of all open runs, and names them by their numbers.
DocumentSource SqlController::document() const {
  if (!result_) return {};
  std::string runs;
  for (std::size_t i = 0; i < database_->runs().size(); ++i)
    runs += "Run " + std::to_string(i) + " is " + database_->runs()[i]->label + ". ";
  return [grid = page_->snapshot().grid, runs, query = query_](const ReportOptions& options) {
    Document page = grid_document("Result of a query", grid(), options);
    page.code(query + "\n");
    page.paragraph(trim(runs));
    return page;
  };
}

void SqlController::cancel() {
  task_->cancel();
  page_->show_note(tr("Cancelled."));
}

void SqlController::run(const std::string& query) {
  page_->show_progress(tr("Running the query…"));
  poll_.start(100);
  task_->start([this, database = database_, query](Progress& progress) -> BackgroundTask::Delivery {
    QElapsedTimer clock;
    clock.start();
    try {
      db::QueryResult result = database->run(query, progress, kLimits);
      const QString status = (result.has_more_rows ? tr("The first %1, in %2.") : tr("%1 in %2."))
                                 .arg(qt(format_count(std::ssize(result.rows), "row")),
                                      qt(format_duration(clock.nsecsElapsed())));
      const bool reads_event_ids = result.reads_event_ids;
      const auto grid = share_large(query_grid(std::move(result)));
      return [this, grid, query, reads_event_ids, status, rows = rows_of(grid)] {
        result_ = grid;
        query_ = query;
        reads_event_ids_ = reads_event_ids;
        const bool leads = rows.size > 0 && lead_at(0, 0);
        page_->show_result(rows, status + (leads ? tr(" Double-click a row to go to it.") : ""));
      };
    } catch (const db::QueryError& error) {
      return [this, error] { page_->show_error(qt(error.what()), error.offset); };
    }
  });
}

std::optional<SqlLead> SqlController::lead_at(std::size_t row, std::size_t column) const {
  const std::vector<RunPtr>& runs = database_->runs();
  const auto shown = std::ranges::find(runs, workspace().current()) - runs.begin();
  return lead_of(*database_, *result_, reads_event_ids_, row, column,
                 static_cast<std::size_t>(shown));
}

void SqlController::follow(std::size_t row, std::size_t column) {
  if (task_->is_running()) return;
  const std::optional<SqlLead> lead = lead_at(row, column);
  if (!lead)
    return page_->show_note(
        tr("To lead to the timeline, a row needs an event's id, offset_ns or name."));
  const RunPtr target = database_->runs()[lead->run];
  if (lead->event != kNoEvent || lead->time) {
    return workspace().show_in_timeline(target, [place = *lead](RunPage& page) {
      place.event != kNoEvent ? page.reveal(place.event) : page.go_to_time(*place.time);
    });
  }
  task_->start([this, target, name = lead->name](Progress& progress) {
    return [this, name, analysed = session().analysed(target, progress.stop_token())] {
      const auto named = std::ranges::find(analysed->table.rows, row_name(name), &OpRow::name);
      if (named == analysed->table.rows.end())
        return page_->show_note(tr("No event is called %1.").arg(one_line(name)));
      workspace().show_in_timeline(analysed->run,
                                   [found = *named](RunPage& page) { page.go_to_row(found); });
    };
  });
}

}  // namespace

PageController* make_sql_page(const PageContext& context) {
  return new SqlController(context);
}

}  // namespace warpsight
