#include "app/gui/sql_controller.h"

#include <QElapsedTimer>
#include <QEvent>
#include <algorithm>

#include "base/units.h"
#include "views/common/large_work.h"
#include "views/common/qt_text.h"
#include "views/pages/sql/sql_page.h"

namespace warpsight {
namespace {

constexpr db::QueryLimits kLimits{.rows = 1'000'000};

std::vector<SqlPage::Example> examples() {
  std::vector<SqlPage::Example> all;
  all.reserve(sql_examples().size());
  for (const SqlExample& example : sql_examples())
    all.push_back({qt(example.title), qt(example.query)});
  return all;
}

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

}  // namespace

SqlController::SqlController(QObject* parent)
    : QObject(parent), page_(new SqlPage(examples())), task_(new BackgroundTask(this)) {
  page_->installEventFilter(this);
  connect(page_, &SqlPage::query_wanted, this, &SqlController::run);
  connect(page_, &SqlPage::cell_activated, this, &SqlController::follow);
  connect(page_, &SqlPage::cancel_wanted, this, [this] {
    task_->cancel();
    page_->show_note(tr("Cancelled."));
  });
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

// The schema is read when it is first seen, to keep it out of the application's start.
bool SqlController::eventFilter(QObject* /*watched*/, QEvent* event) {
  if (event->type() != QEvent::Show) return false;
  page_->removeEventFilter(this);
  std::vector<SqlPage::View> views;
  for (db::View& view : db::documented_views())
    views.push_back({std::move(view.name), std::move(view.columns)});
  page_->show_schema(std::move(views));
  return false;
}

void SqlController::use_runs(std::vector<RunPtr> runs, std::size_t shown) {
  shown_run_ = shown;
  if (shown < runs.size() && !result_) page_->suggest(qt(example_for(*runs[shown]).query));
  if (session_ && session_->runs() == runs) return;
  if (result_ || task_->is_running())
    page_->show_result({}, tr("The open runs have changed. Run the query again."));
  task_->cancel();
  result_.reset();
  session_ = own_large(std::make_unique<db::QuerySession>(std::move(runs)));
}

void SqlController::run(const std::string& query) {
  page_->show_progress(tr("Running the query…"));
  poll_.start(100);
  task_->start([this, session = session_, query](Progress& progress) -> BackgroundTask::Delivery {
    QElapsedTimer clock;
    clock.start();
    try {
      db::QueryResult result = session->run(query, progress, kLimits);
      const QString status = (result.has_more_rows ? tr("The first %1, in %2.") : tr("%1 in %2."))
                                 .arg(qt(format_count(std::ssize(result.rows), "row")),
                                      qt(format_duration(clock.nsecsElapsed())));
      const bool reads_event_ids = result.reads_event_ids;
      const auto grid = share_large(query_grid(std::move(result)));
      return [this, grid, reads_event_ids, status, rows = rows_of(grid)] {
        result_ = grid;
        reads_event_ids_ = reads_event_ids;
        const bool leads =
            rows.size > 0 && lead_of(*session_, *grid, reads_event_ids, 0, 0, shown_run_);
        page_->show_result(rows, status + (leads ? tr(" Double-click a row to go to it.") : ""));
      };
    } catch (const db::QueryError& error) {
      return [this, error] { page_->show_error(qt(error.what()), error.offset); };
    }
  });
}

void SqlController::follow(std::size_t row, std::size_t column) {
  if (const auto lead = lead_of(*session_, *result_, reads_event_ids_, row, column, shown_run_))
    return emit lead_chosen(*lead);
  if (!task_->is_running())
    page_->show_note(tr("To lead to the timeline, a row needs an event's id, offset_ns or name."));
}

}  // namespace warpsight
