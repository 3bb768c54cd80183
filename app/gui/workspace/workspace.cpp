#include "app/gui/workspace/workspace.h"

#include <algorithm>

#include "storage/model/memory_snapshot.h"
#include "views/common/background_task.h"
#include "views/common/qt_text.h"
#include "views/timeline/scene.h"

namespace warpsight {

Workspace::Workspace() : analysis_(std::make_unique<BackgroundTask>(this)) {
  connect(analysis_.get(), &BackgroundTask::failed, this, &Workspace::failed);
}

Workspace::~Workspace() = default;

ScenePtr Workspace::scene(const RunPtr& run, const std::stop_token& stop) {
  if (!run->timeline) return nullptr;
  return session_.once<Scene>(run, stop, [&] { return std::make_shared<const Scene>(run, stop); });
}

void Workspace::show(const Opened& added, const QString& page) {
  what_if_.reset();
  make_current(added.runs[0]);
  emit opened(added);
  emit runs_changed();
  const bool lacks_a_side = page == "compare" && session_.runs().size() < 2;
  const QString usual = added.is_pair                         ? "compare"
                        : current_->format == kSnapshotFormat ? "memory"
                                                              : "overview";
  emit page_wanted(page.isEmpty() || page == "browse" || lacks_a_side ? usual : page);
  analyse_runs();
  if (lacks_a_side) {
    emit failed(
        tr("%1 holds one run. Open a second to compare it with.").arg(one_line(current_->source)));
  }
}

void Workspace::make_current(const RunPtr& run) {
  if (std::ranges::count(session_.opened_with(run), current_) == 0) step_range_.clear();
  current_ = run;
}

void Workspace::choose(const RunPtr& run) {
  if (run == current_) return;
  make_current(run);
  emit choice_changed();
}

void Workspace::choose_step_range(const std::string& name) {
  step_range_ = name;
  emit choice_changed();
}

void Workspace::close(const std::vector<RunPtr>& runs) {
  analysis_->cancel();
  what_if_.reset();
  emit closing();
  const std::vector<RunPtr>& open = session_.runs();
  const std::ptrdiff_t place = std::ranges::find(open, current_) - open.begin();
  session_.close(runs);
  if (!session_.holds({current_})) {
    const auto before = static_cast<std::size_t>(std::max<std::ptrdiff_t>(place - 1, 0));
    make_current(open.empty() ? nullptr : open[std::min(before, open.size() - 1)]);
  }
  emit runs_changed();
  emit page_wanted({});
  if (current_) analyse_runs();
}

void Workspace::show_in_timeline(const RunPtr& run, const std::function<void(RunPage&)>& go) {
  choose(run);
  emit page_wanted("timeline");
  emit place_wanted(go);
}

void Workspace::ask_what_if(WhatIf question) {
  if (!session_.holds({question.run})) return;
  choose(question.run);
  what_if_ = std::make_shared<const WhatIf>(std::move(question));
  emit page_wanted("compare");
}

void Workspace::dismiss_what_if() {
  what_if_.reset();
  emit page_wanted({});
}

void Workspace::show_preview(Preview preview) {
  preview_ = std::make_shared<const Preview>(std::move(preview));
  emit preview_changed();
}

void Workspace::end_preview(const std::vector<RunPtr>& loaded) {
  if (!loaded.empty()) emit preview_loaded(loaded);
  preview_.reset();
  emit preview_changed();
}

// The status line waits for the current run's totals, and the list of runs for all of them.
void Workspace::analyse_runs() {
  const std::vector<RunPtr> runs =
      session_.ready<AnalysedRun>(current_) ? session_.runs() : std::vector{current_};
  analysis_->start([this, runs](Progress& progress) {
    session_.analysed(runs, progress.stop_token());
    return [this, runs] {
      emit analysed();
      if (runs != session_.runs()) analyse_runs();
    };
  });
}

}  // namespace warpsight
