#include <QButtonGroup>
#include <QElapsedTimer>
#include <QFileInfo>
#include <QScrollArea>
#include <QSplitter>
#include <QStackedWidget>
#include <QTimer>
#include <atomic>
#include <mutex>

#include "analysis/run/notes.h"
#include "app/engine/record_order.h"
#include "app/gui/pages/ab_controller.h"
#include "app/gui/pages/capture_bar.h"
#include "app/gui/pages/record_form.h"
#include "app/gui/workspace/documents.h"
#include "base/units.h"
#include "storage/model/secrets.h"
#include "views/common/add_action.h"
#include "views/common/qt_text.h"
#include "views/common/theme.h"
#include "views/common/widgets.h"
#include "views/pages/record/output_view.h"
#include "views/tables/table_view.h"

namespace warpsight {
namespace {

using collector::Stop;

// What the thread that records shares with the page.
struct Live {
  static constexpr std::size_t kMostUnshown = 1 << 18;

  RecordWatcher watcher() {
    return {.on_output =
                [this](std::string_view bytes) {
                  const std::scoped_lock lock(mutex);
                  if (output.size() > 2 * kMostUnshown)
                    output.erase(0, output.size() - kMostUnshown);
                  output += bytes;
                },
            .on_counts =
                [this](const spool::LiveCounts& latest) {
                  const std::scoped_lock lock(mutex);
                  counts = latest;
                },
            .on_steps =
                [this](const RecordOutcome& saved) {
                  const std::scoped_lock lock(mutex);
                  steps = saved;
                },
            .on_saving = [this] { is_saving = true; },
            .wants_stop = [this] { return stop.load(); }};
  }

  std::mutex mutex;
  std::string output;
  std::optional<spool::LiveCounts> counts;
  std::optional<RecordOutcome> steps;  // Saved while the program runs on, and not yet shown.
  std::atomic<Stop> stop = Stop::No;
  std::atomic<bool> is_saving = false;
  QElapsedTimer started;
  // The rest is the page's alone.
  QString before;
  QString headline;  // With %1 for the seconds.
  QString steps_file;
};

// Runs a program under the collector, shows its output and what is captured meanwhile, and opens
// the result.
class RecordController : public PageController {
 public:
  explicit RecordController(const PageContext& context)
      : PageController(context), context_(context) {}

  QWidget* widget() const override { return page_; }
  // The page is made only now, so that it does not delay the first picture of a trace.
  void show() override {
    if (form_ == nullptr) make_page();
  }
  void let_go() override { last_runs_ = {}; }
  void add_actions(QMenu* menu) override;
  std::vector<RunPtr> runs_on_show() const override { return {}; }
  std::optional<TableSnapshot> table() const override {
    return top_->model()->rowCount() > 0 ? std::optional(snapshot_of(*top_)) : std::nullopt;
  }

 private:
  void make_page();
  void make_tabs(QWidget* recording);
  void show_tab(int tab);
  QWidget* make_controls();
  // `before` is the recording to compare the new one with, or is empty.
  void start(const QString& before);
  // Interrupts the program, as Ctrl+C would. A second call kills it.
  void stop();
  void show_live();
  void show_counts(const spool::LiveCounts& counts);
  void show_steps(const RecordOutcome& outcome);
  void finish(const RecordOutcome& outcome, const QString& before);
  void open(const QString& path, const QString& before);
  void show_state(const QString& headline, const QString& details);

  PageContext context_;
  QWidget* page_ = new QWidget;
  QButtonGroup* tabs_ = new QButtonGroup(this);
  BackgroundTask* task_ = new BackgroundTask(this);
  RecordForm* form_ = nullptr;
  LineLabel* headline_ = nullptr;
  QLabel* details_ = nullptr;
  CaptureBar* capture_ = nullptr;
  LineLabel* counts_ = nullptr;
  TableView* top_ = nullptr;
  OutputView* output_ = nullptr;
  QPushButton* record_ = nullptr;
  QPushButton* again_ = nullptr;
  QPushButton* stop_ = nullptr;
  QPushButton* open_ = nullptr;
  QTimer poll_;
  std::shared_ptr<Live> live_;
  // The last that have events. One that failed is nothing to compare the next with.
  QString last_file_;
  QString failed_file_;
  std::pair<QString, RunGroup> last_runs_;  // The recording that was last opened, and its runs.
};

void RecordController::add_actions(QMenu* menu) {
  add_action(menu, tr("Record a program…"), "", [this] { show_tab(0); });
  add_action(menu, tr("Compare two commands…"), "", [this] { show_tab(1); });
  add_action(menu, tr("Record again and compare"), "Ctrl+Shift+R", [this] {
    show_tab(0);
    start(last_file_);
  });
  add_action(
      menu, tr("Capture now"), "",
      [this] {
        show_tab(0);
        capture_->press();
      },
      [this] { return live_ != nullptr && !capture_->isHidden(); });
  add_action(
      menu, tr("Stop the program"), "", [this] { stop(); }, [this] { return live_ != nullptr; });
}

void RecordController::make_page() {
  page_->setFocusProxy(form_ = new RecordForm);
  headline_ = named("record_headline", new LineLabel({}, "headline-neutral"));
  details_ = named("record_details", paragraph({}, "quiet"));
  capture_ = new CaptureBar;
  counts_ = named("record_counts", new LineLabel);
  top_ = named("record_top", new TableView);
  output_ = named("record_output", new OutputView);
  top_->set_empty_text(tr("The ops and kernels with the most time appear here as they run."));
  output_->setPlaceholderText(tr("The program's output appears here."));

  auto* panes = new QSplitter(Qt::Vertical);
  panes->addWidget(top_);
  panes->addWidget(output_);
  panes->setChildrenCollapsible(false);
  panes->setSizes({1000, 1000});
  QVBoxLayout* live = column_layout(nullptr, {16, 12, 16, 14}, 8,
                                    {headline_, details_, capture_, counts_, {panes, 1}});
  auto* recording = new QWidget;
  row_layout(recording, {}, 0, {make_controls(), {live, 1}});
  recording->setFocusProxy(form_);
  make_tabs(recording);

  connect(form_, &RecordForm::submitted, this, [this] { start({}); });
  connect(capture_, &CaptureBar::saved, this,
          [this](const QString& path) { open(last_file_ = path, {}); });
  connect(&poll_, &QTimer::timeout, this, &RecordController::show_live);
  connect(task_, &BackgroundTask::failed, this, [this](const QString& message) {
    show_live();
    live_.reset();
    show_state(form_->host().empty() ? tr("Not recorded") : tr("No recording has arrived"),
               message);
  });
  show_state(
      tr("Record a program"),
      tr("Any Python, PyTorch or CUDA program runs as it is. The result opens when it ends."));
}

void RecordController::make_tabs(QWidget* recording) {
  PageController* comparing = make_ab_part(context_);
  comparing->setParent(this);
  auto* parts = new QStackedWidget;
  parts->addWidget(recording);
  parts->addWidget(comparing->widget());
  QWidget* bar = surface("panel");
  row_layout(
      bar, {14, 8, 14, 2}, 6,
      {tab_button(tabs_, tr("One program")), tab_button(tabs_, tr("Before and after")), kStretch});
  tabs_->button(0)->setChecked(true);
  column_layout(page_, {}, 0, {bar, {parts, 1}});
  connect(tabs_, &QButtonGroup::idClicked, this, [this, parts](int tab) {
    parts->setCurrentIndex(tab);
    page_->setFocusProxy(parts->currentWidget());
    page_->setFocus();
  });
}

void RecordController::show_tab(int tab) {
  emit workspace().page_wanted("record");
  tabs_->button(tab)->click();
}

QWidget* RecordController::make_controls() {
  QWidget* fields = surface("panel");
  column_layout(fields, {14, 6, 14, 0}, 0, {form_, kStretch});
  QScrollArea* scroll = scroll_vertically(new QScrollArea, fields);
  scroll->setFrameShape(QFrame::NoFrame);

  record_ = button(tr("Start recording"), "primary", [this] { start({}); });
  again_ = button(tr("Record again and compare"), [this] { start(last_file_); });
  open_ = button(tr("Open it"), [this] { open(failed_file_, {}); });
  stop_ = button({}, "primary", [this] { stop(); });
  QHBoxLayout* buttons =
      row_layout(nullptr, {14, 10, 14, 14}, 6, {record_, again_, open_, stop_, kStretch});
  QWidget* panel = surface("panel");
  panel->setFixedWidth(470);
  column_layout(panel, {}, 0, {{scroll, 1}, buttons});
  return panel;
}

void RecordController::start(const QString& before) {
  if (live_) return;
  form_->remember();
  const std::string host = form_->host();
  RecordOrder order;
  RecordRequest request;
  try {
    order = form_->order();
    if (host.empty()) request = request_for(order);
  } catch (const std::exception& error) {
    return show_state(tr("Not recorded"), qt(error.what()));
  }
  live_ = std::make_shared<Live>();
  live_->started.start();
  live_->before = before;
  const collector::Capture& capture = order.capture;
  live_->headline = capture.steps       ? tr("Waiting for steady steps, %1 s")
                    : capture.last      ? tr("Keeping the last seconds, %1 s")
                    : capture.on_demand ? tr("Waiting for you to capture, %1 s")
                                        : tr("Recording for %1 s");
  output_->restart();
  show_counts({});
  show_state(
      tr("Recording"),
      one_line(host.empty()
                   ? collector::command_line(mask_secrets_in_words(request.program.words))
                   : mask_secrets("On " + host + ": " + order.program + " " + order.arguments)));
  if (capture.on_demand) capture_->serve(request.output, capture.last);
  stop_->setFocus();
  task_->start([this, host, order, request, before,
                live = live_](Progress& progress) -> BackgroundTask::Delivery {
    const RecordOutcome outcome = host.empty()
                                      ? record_and_save(request, live->watcher(), progress)
                                      : record_on_host(host, order, live->watcher(), progress);
    return [this, before, outcome] { finish(outcome, before); };
  });
}

void RecordController::stop() {
  if (!live_) return;
  live_->stop = live_->stop == Stop::No ? Stop::Interrupt : Stop::Kill;
  stop_->setText(tr("Kill"));
  show_live();
}

void RecordController::show_live() {
  if (!live_) return;
  std::unique_lock lock(live_->mutex);
  const std::string output = std::exchange(live_->output, {});
  const std::optional<spool::LiveCounts> counts = std::exchange(live_->counts, {});
  const std::optional<RecordOutcome> steps = std::exchange(live_->steps, {});
  lock.unlock();
  output_->add(output);
  if (counts) show_counts(*counts);
  if (steps) show_steps(*steps);
  headline_->setText(live_->is_saving ? tr("Saving")
                     : live_->stop != Stop::No
                         ? tr("Waiting for the program to end")
                         : live_->headline.arg(live_->started.elapsed() / 1000));
}

void RecordController::show_counts(const spool::LiveCounts& counts) {
  QStringList parts = {qt(format_count(counts.all_events(), "event"))};
  for (const auto& [kind, count] : counts.events)
    parts.push_back(qt(kind_name(kind)) + ' ' + qt(format_count(count)));
  counts_->setText(parts.join("  ·  "));
  Grid grid{{{"name", "Name", Unit::Name},
             {"kind", "Kind"},
             {"calls", "Calls", Unit::Count},
             {"total_ns", "Total time", Unit::Duration}}};
  grid.rows.reserve(counts.top.size());
  for (const spool::LiveCounts::Row& row : counts.top)
    grid.rows.push_back({row.name, std::string(kind_name(row.kind)), row.calls, row.total});
  TableData table = table_data(std::move(grid));
  table.bar_keys = {"total_ns"};
  table.swatch = [rows = counts.top](std::size_t row) {
    return event_colour(rows[row].kind, rows[row].name);
  };
  top_->show_data(std::move(table), "total_ns");
}

void RecordController::show_steps(const RecordOutcome& outcome) {
  live_->headline = tr("Recorded; the program has run for %1 s");
  live_->steps_file = last_file_ = qt(outcome.input);
  details_->setText(saved_lines(last_file_, outcome.remarks).join('\n'));
  open(last_file_, live_->before);
}

void RecordController::finish(const RecordOutcome& outcome, const QString& before) {
  show_live();
  const std::shared_ptr<const Live> live = std::exchange(live_, nullptr);
  const QString path = qt(outcome.input);
  const collector::Ending& ending = outcome.ending;
  const bool has_failed = ending.status != 0 && live->stop == Stop::No && !outcome.was_stopped;
  if (outcome.events > 0) (has_failed ? failed_file_ : last_file_) = path;
  const QString result = outcome.events > 0 || !live->steps_file.isEmpty() ? tr("Recorded")
                         : path.isEmpty() ? tr("The program has ended")
                                          : tr("Nothing was captured");
  const QString headline = !has_failed ? result
                           : ending.signal.empty()
                               ? tr("The program exited with %1").arg(ending.status)
                               : tr("The program died of %1").arg(qt(ending.signal));
  show_state(headline,
             path.isEmpty() ? details_->text() : saved_lines(path, outcome.remarks).join('\n'));
  // After a failure the output stays in view, since it says why.
  open_->setVisible(has_failed && outcome.events > 0);
  if (!has_failed && outcome.events > 0) open(path, before);
}

void RecordController::open(const QString& path, const QString& before) {
  const bool is_before_open = !before.isEmpty() && before == last_runs_.first;
  const bool opens_both = !before.isEmpty() && !is_before_open;
  const QStringList paths = opens_both ? QStringList{before, path} : QStringList{path};
  documents().open_files_then(paths, [=, this](Opened opened) {
    if (is_before_open) opened.sides = {last_runs_.second, opened.sides[0]};
    last_runs_ = {path, opened.sides.back()};
    workspace().show(opened, before.isEmpty() ? "overview" : "compare");
  });
}

void RecordController::show_state(const QString& headline, const QString& details) {
  const bool is_running = live_ != nullptr;
  is_running ? poll_.start(100) : poll_.stop();
  headline_->setText(headline);
  details_->setText(details);
  form_->setEnabled(!is_running);
  record_->setVisible(!is_running);
  again_->setVisible(!is_running && !last_file_.isEmpty());
  again_->setToolTip(plain_tooltip(tr("Compares with %1").arg(QFileInfo(last_file_).fileName())));
  open_->hide();
  if (!is_running) capture_->hide();
  stop_->setText(tr("Stop"));
  stop_->setVisible(is_running);
}

}  // namespace

PageController* make_record_page(const PageContext& context) {
  return new RecordController(context);
}

}  // namespace warpsight
