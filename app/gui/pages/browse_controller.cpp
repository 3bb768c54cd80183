#include <QFileInfo>
#include <cmath>

#include "app/engine/browsed_file.h"
#include "app/engine/stored_results.h"
#include "app/gui/pages/page_controller.h"
#include "app/gui/workspace/documents.h"
#include "base/units.h"
#include "views/common/file_dialogs.h"
#include "views/common/qt_text.h"
#include "views/pages/browse/browse_page.h"
#include "views/pages/run/run_page.h"
#include "views/timeline/timeline_view.h"

namespace warpsight {
namespace {

// Shows the workspace's preview. Of a saved file, it reads another sketch when the view has moved,
// one at a time.
class BrowseController : public PageController {
 public:
  explicit BrowseController(const PageContext& context)
      : PageController(context), page_(new BrowsePage(context.renderer)) {
    connect(&workspace(), &Workspace::preview_changed, this, &BrowseController::follow_preview);
    connect(&workspace(), &Workspace::preview_loaded, this, &BrowseController::hand_over);
    connect(&timeline()->viewport(), &Viewport::moved, this, &BrowseController::follow_view);
    connect(timeline(), &TimelineView::range_changed, this, &BrowseController::offer_loading);
    connect(sketch_task_, &BackgroundTask::failed, this, &BrowseController::give_up);
    connect(sketch_task_, &BackgroundTask::ended, this, &BrowseController::follow_view);
    for (const auto change : {&BackgroundTask::started, &BackgroundTask::ended})
      connect(documents().task(), change, this, &BrowseController::offer_loading);
    connect(documents().task(), &BackgroundTask::ended, this, [this] { is_loading_ = false; });
    connect(page_, &BrowsePage::run_chosen, this, &BrowseController::show_chosen_run);
    connect(page_, &BrowsePage::part_wanted, this, [this] {
      const Interval part = chosen_part();
      load({.from = part.begin, .to = part.end}, "timeline");
    });
    connect(page_, &BrowsePage::all_wanted, this, [this] { load({}, {}); });
    connect(page_, &BrowsePage::dismissed, this, &BrowseController::close_run);
  }

  QWidget* widget() const override { return page_; }
  void show() override {}
  std::vector<RunPtr> runs_on_show() const override {
    return has_file() ? std::vector{run().about} : std::vector<RunPtr>();
  }
  TimelineView* timeline() const override { return page_->timeline(); }
  void clear_selection() override {
    timeline()->selection().clear_range();
    timeline()->selection().select(std::nullopt);
  }
  void close_run() override {
    if (is_loading_) documents().task()->cancel();
    workspace().end_preview();
  }

 private:
  bool has_file() const { return preview_ && preview_->file; }
  const BrowsedFile::Entry& run() const { return preview_->file->runs()[page_->chosen_run()]; }

  Interval view() const {
    const TimelineState& state = timeline()->state();
    if (state.panes.empty()) return {0, run().wall + 1};
    return {std::llround(state.begin), std::llround(state.begin + state.span) + 1};
  }

  Interval chosen_part() const {
    const Interval part = timeline()->state().range.value_or(view());
    return {std::max<Nanos>(part.begin, 0), part.end};
  }

  void follow_preview() {
    const auto last = std::exchange(preview_, nullptr);
    const std::shared_ptr<const Preview>& next = workspace().preview();
    if (!last || !next || last->file || next->file) {
      sketch_task_->cancel();
      results_task_->cancel();
      QStringList runs;
      for (std::size_t i = 0; next && next->file && i < next->file->runs().size(); ++i)
        runs.push_back(one_line(next->file->runs()[i].about->label));
      page_->begin(next ? one_line(QFileInfo(next->input).fileName().toStdString()) : "", runs);
    }
    preview_ = next;
    if (has_file()) return show_chosen_run();
    emit runs_on_show_changed();
    if (preview_) show_first_sketch();
  }

  void show_first_sketch() {
    sketched_view_ = {};
    fetch_sketch([sketch = preview_->sketch](const Progress&) { return sketch; });
  }

  void show_chosen_run() {
    timeline()->clear();
    has_failed_ = false;
    emit runs_on_show_changed();
    page_->chosen_run() == 0 ? show_first_sketch() : sketch_view();
    results_task_->start([this, preview = preview_, index = run().index](Progress& progress) {
      const std::vector<std::string> inputs = {native_path(preview->input)};
      const auto overview = stored_overview(inputs, {}, progress);
      const auto results =
          overview ? std::vector{*overview->analysed} : stored_results(inputs, {}, progress);
      preview->file->require_unchanged();
      return [=, this] {
        page_->show_results(index < results.size() ? &results[index] : nullptr,
                            overview ? &*overview : nullptr);
      };
    });
  }

  // The last sketch is true only where it was read.
  void give_up() {
    has_failed_ = true;
    timeline()->clear();
    page_->show_results(nullptr, nullptr);
    page_->show_note(tr("It can no longer be read."));
    offer_loading();
  }

  void follow_view() {
    offer_loading();
    if (has_file() && !has_failed_ && !sketch_task_->is_running() && view() != sketched_view_)
      sketch_view();
  }

  void sketch_view() {
    sketched_view_ = view();
    fetch_sketch([file = preview_->file, entry = run(), time = view()](const Progress& progress) {
      return file->sketch(entry, time, progress);
    });
  }

  void fetch_sketch(const std::function<Sketch(const Progress&)>& read) {
    sketch_task_->start([this, read](Progress& progress) {
      const Sketch sketch = read(progress);
      return [this, sketch, scene = std::make_shared<const Scene>(sketch, progress.stop_token())] {
        timeline()->show_next_sketch(scene);
        page_->show_note(note_on(sketch));
      };
    });
  }

  QString note_on(const Sketch& sketch) const {
    const QString in_view = qt(format_count(sketch.events_in_view, "event"));
    const QString thinned =
        sketch.grain == 0 ? tr("all drawn")
                          : tr("those under %1 thinned out").arg(qt(format_duration(sketch.grain)));
    if (!has_file()) return tr("%1 read so far, %2").arg(in_view, thinned);
    if (sketch.events_in_view == run().events)
      return tr("Not loaded. %1, %2").arg(in_view, thinned);
    return tr("Not loaded. Of %1, %2 start in view, %3")
        .arg(qt(format_count(run().events, "event")), qt(format_count(sketch.events_in_view)),
             thinned);
  }

  void offer_loading() {
    if (!has_file()) return;
    const bool is_free = !has_failed_ && !documents().task()->is_running();
    page_->allow_loading(is_free && chosen_part().length() < run().wall, is_free);
  }

  void load(const Scope& scope, const QString& page) {
    try {
      preview_->file->require_unchanged();
    } catch (const Error& error) {
      return emit workspace().failed(qt(error.what()));
    }
    const std::size_t index = run().index;
    is_loading_ = true;
    documents().open_files_then(
        {preview_->input},
        [=, this](const Opened& opened) {
          workspace().show(opened, page);
          if (index < opened.runs.size()) workspace().choose(opened.runs[index]);
        },
        scope);
  }

  // Whoever has gone to a place in the sketch is taken to that place in the run.
  void hand_over(const std::vector<RunPtr>& runs) {
    const TimelineState& state = timeline()->state();
    const std::size_t index = has_file() ? run().index : 0;
    if (state.panes.empty() || state.span >= static_cast<double>(state.extent().length()) ||
        index >= runs.size() || !runs[index]->timeline)
      return;
    const auto first_moment = [](const Timeline& of) { return of.origin - of.clock_base; };
    const Nanos shift =
        first_moment(state.panes[0].scene->timeline()) - first_moment(*runs[index]->timeline);
    const Interval time{view().begin + shift, view().end + shift};
    workspace().show_in_timeline(runs[index], [time](RunPage& loaded) {
      const TimelineState& now = loaded.timeline()->state();
      loaded.timeline()->viewport().frame(now.panes[now.main_pane].on_ruler(time), 1);
    });
  }

  BrowsePage* page_;
  BackgroundTask* sketch_task_ = new_task();
  BackgroundTask* results_task_ = new_task();
  std::shared_ptr<const Preview> preview_;
  Interval sketched_view_;   // Of the last sketch that was asked for.
  bool has_failed_ = false;  // Then the file is read no more.
  bool is_loading_ = false;  // What this page asked for.
};

}  // namespace

PageController* make_browse_page(const PageContext& context) {
  return new BrowseController(context);
}

}  // namespace warpsight
