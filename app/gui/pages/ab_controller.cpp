#include "app/gui/pages/ab_controller.h"

#include <QScrollArea>
#include <QTimer>
#include <mutex>

#include "app/gui/pages/ab_form.h"
#include "app/gui/workspace/documents.h"
#include "report/charts/narrowing_chart.h"
#include "views/common/drawing_view.h"
#include "views/common/file_dialogs.h"
#include "views/common/qt_text.h"
#include "views/common/widgets.h"

namespace warpsight {
namespace {

struct AbOutcome {
  QString path;  // Empty if nothing was saved.
  bool has_verdict = false;
  bool has_failed = false;
  QStringList remarks;
};

// What the thread that runs the sides shares with the page.
struct LiveAb {
  AbOutcome run(AbForm::Request request, const Progress& page) {
    const std::stop_callback on_close(page.stop_token(), [this] { progress.cancel(); });
    try {
      if (request.git) set_up_git_sides(*request.git, request.sides, progress);
      const OutputName name(request.sides.output);
      return save(record_sides(request.sides, name, progress,
                               [this](const Standing& standing) {
                                 const std::scoped_lock lock(mutex);
                                 standings.push_back(standing);
                               }),
                  name);
    } catch (const Cancelled&) {
      return {.remarks = {QObject::tr("No run had finished.")}};
    }
  }

  static AbOutcome save(const RecordedSides& sides, const OutputName& name) {
    AbOutcome outcome{.has_verdict = sides.has_both_sides()};
    try {
      if (sides.interruption) std::rethrow_exception(sides.interruption);
    } catch (const Cancelled&) {
      outcome.remarks.push_back(QObject::tr("The verdict is of the runs that finished."));
    } catch (const std::exception& error) {
      outcome.has_failed = true;
      outcome.remarks.push_back(qt(error.what()));
    }
    if (!sides.why_unsettled.empty())
      outcome.remarks.push_back(QObject::tr("It ended early: %1.").arg(qt(sides.why_unsettled)));
    // Not the page's: a window that closes still saves the runs that finished.
    Progress saving;
    const auto say = [&outcome](const std::string& text) { outcome.remarks.push_back(qt(text)); };
    outcome.path = qt(save_sides(sides, name, say, saving).value_or("").string());
    return outcome;
  }

  Progress progress;
  std::mutex mutex;
  std::vector<Standing> standings;
};

class AbController : public PageController {
 public:
  explicit AbController(const PageContext& context);

  QWidget* widget() const override { return page_; }
  void show() override {}

 private:
  void start(bool adds_pairs = false);
  void show_live();
  void finish(const AbOutcome& outcome);
  void open();
  void show_state(const QString& headline, const QString& details);

  QWidget* page_ = new QWidget;
  BackgroundTask* task_ = new BackgroundTask(this);
  AbForm* form_ = new AbForm;
  LineLabel* headline_ = named("ab_headline", new LineLabel({}, "headline-neutral"));
  QLabel* details_ = named("ab_details", paragraph({}));
  std::vector<Standing> standings_;  // The chart draws them as soon as it is made.
  DrawingView* chart_;
  QPushButton* start_ = button(tr("Start comparing"), "primary", [this] { start(); });
  QPushButton* stop_ = button(tr("Stop"), "primary", [this] { live_->progress.cancel(); });
  QPushButton* open_ = button(tr("Open the runs that finished"), [this] { open(); });
  QPushButton* add_ = button(tr("Add more pairs"), [this] { start(true); });
  QTimer poll_;
  std::shared_ptr<LiveAb> live_;
  QString saved_;
  std::vector<std::weak_ptr<const Run>> opened_;  // From there.
};

AbController::AbController(const PageContext& context)
    : PageController(context),
      chart_(named("ab_chart", new DrawingView(
                                   [this](double width, double height) {
                                     return narrowing_chart(standings_, width, height);
                                   },
                                   false))) {
  QWidget* fields = surface("panel");
  column_layout(fields, {14, 6, 14, 0}, 0, {form_, kStretch});
  QScrollArea* scroll = scroll_vertically(new QScrollArea, fields);
  scroll->setFrameShape(QFrame::NoFrame);
  QWidget* panel = surface("panel");
  panel->setFixedWidth(470);
  column_layout(panel, {}, 0,
                {{scroll, 1},
                 row_layout(nullptr, {14, 10, 14, 14}, 6, {start_, add_, open_, stop_, kStretch})});
  row_layout(
      page_, {}, 0,
      {panel,
       {column_layout(nullptr, {16, 12, 16, 14}, 8, {headline_, details_, {chart_, 1}}), 1}});
  page_->setFocusProxy(form_);

  connect(form_, &AbForm::submitted, this, [this] { start(); });
  connect(&poll_, &QTimer::timeout, this, &AbController::show_live);
  connect(task_, &BackgroundTask::failed, this, [this](const QString& message) {
    live_.reset();
    show_state(tr("Not compared"), message);
  });
  show_state(tr("Is my change faster?"),
             tr("Both commands run in turns, pair after pair, until it is clear whether the change "
                "is faster, slower or the same. The comparison then opens."));
}

void AbController::start(bool adds_pairs) {
  if (live_) return;
  form_->remember();
  AbForm::Request request;
  try {
    request = form_->request();
  } catch (const std::exception& error) {
    return show_state(tr("Not compared"), qt(error.what()));
  }
  if (adds_pairs) {
    request.sides.output = native_path(saved_);
    request.sides.adds_to_output = true;
  } else {
    saved_.clear();
    opened_.clear();
    standings_.clear();
  }
  live_ = std::make_shared<LiveAb>();
  live_->standings = standings_;
  chart_->redraw();
  show_state(tr("Starting"), tr("Each side first runs alone. An interval takes three pairs."));
  stop_->setFocus();
  task_->start([this, request, live = live_](Progress& progress) -> BackgroundTask::Delivery {
    return [this, outcome = live->run(request, progress)] { finish(outcome); };
  });
}

void AbController::show_live() {
  if (!live_) return;
  if (const std::string stage = live_->progress.stage(); !stage.empty())
    headline_->setText(one_line(stage));
  const std::scoped_lock lock(live_->mutex);
  if (live_->standings.size() == standings_.size()) return;
  standings_ = live_->standings;
  details_->setText(qt(standings_.back().describe()));
  chart_->redraw();
}

void AbController::finish(const AbOutcome& outcome) {
  show_live();
  const bool was_stopped = std::exchange(live_, nullptr)->progress.stop_token().stop_requested();
  if (!outcome.path.isEmpty()) saved_ = outcome.path;
  QStringList lines = outcome.remarks;
  if (!outcome.path.isEmpty()) lines.push_back(tr("Saved as %1").arg(saved_));
  show_state(outcome.has_failed ? tr("A run failed")
             : was_stopped      ? tr("Stopped")
                                : tr("Compared"),
             lines.join('\n'));
  // After a failure its message stays in view.
  const bool can_open = outcome.has_verdict && !outcome.path.isEmpty();
  open_->setVisible(can_open && outcome.has_failed);
  if (can_open && !outcome.has_failed) open();
}

void AbController::open() {
  // A file that has grown holds these runs too.
  std::vector<RunPtr> earlier;
  for (const std::weak_ptr<const Run>& each : std::exchange(opened_, {})) {
    if (RunPtr run = each.lock(); run && workspace().session().holds({run}))
      earlier.push_back(std::move(run));
  }
  if (!earlier.empty()) documents().close(earlier);
  documents().open_files_then({saved_}, [this](const Opened& opened) {
    opened_.assign(opened.runs.begin(), opened.runs.end());
    workspace().show(opened, "compare");
  });
}

void AbController::show_state(const QString& headline, const QString& details) {
  const bool is_running = live_ != nullptr;
  is_running ? poll_.start(100) : poll_.stop();
  headline_->setText(headline);
  details_->setText(details);
  form_->setEnabled(!is_running);
  start_->setVisible(!is_running);
  stop_->setVisible(is_running);
  add_->setVisible(!is_running && !saved_.isEmpty());
  open_->hide();
}

}  // namespace

PageController* make_ab_part(const PageContext& context) {
  return new AbController(context);
}

}  // namespace warpsight
