#pragma once

#include <QObject>
#include <functional>
#include <optional>

#include "analysis/index/time_window.h"
#include "analysis/path/changes.h"
#include "app/engine/session.h"
#include "storage/model/sketch.h"

namespace warpsight {

class BackgroundTask;
class BrowsedFile;
class RunPage;
class Scene;

// A question about a run, whose answer the Compare page shows.
struct WhatIf {
  RunPtr run;
  Changes changes;
  QString title;  // Of the target, if it has one.
};

// What the Browse page shows of an input that is not loaded, or not yet.
struct Preview {
  QString input;
  std::shared_ptr<BrowsedFile> file;  // Null for a trace that is being read.
  Sketch sketch;  // What has been read of such a trace, or a rough one of the file.
};

// What the parts of the window share: the session, the run on show, and the signals by which they
// speak without knowing each other. It must outlive them, since their work reads the session.
class Workspace : public QObject {
  Q_OBJECT

 public:
  Workspace();
  ~Workspace() override;

  Session& session() { return session_; }
  // Null when no run is open.
  const RunPtr& current() const { return current_; }
  // The range whose calls the user chose as the steps of the current run and those opened with it.
  const std::string& step_range() const { return step_range_; }
  // Null unless one is open.
  const std::shared_ptr<const WhatIf>& what_if() const { return what_if_; }
  // Null unless there is one.
  const std::shared_ptr<const Preview>& preview() const { return preview_; }
  // A run made ready to draw, or null if it has no timeline. As slow as a result of the session.
  std::shared_ptr<const Scene> scene(const RunPtr& run, const std::stop_token& stop);

  // Turns to runs that were just added to the session. With no `page`, that is Compare for a before
  // and an after, and Overview for anything else.
  void show(const Opened& added, const QString& page);
  void choose(const RunPtr& run);
  void choose_step_range(const std::string& name);
  void close(const std::vector<RunPtr>& runs);
  // Turns to the Timeline page of `run`, and calls `go` once that is drawn.
  void show_in_timeline(const RunPtr& run, const std::function<void(RunPage&)>& go);
  // Turns to the Compare page. A run that is not open, such as a predicted one, is passed over.
  void ask_what_if(WhatIf question);
  void dismiss_what_if();
  void show_preview(Preview preview);
  // `loaded` are the open runs that take its place, if any do.
  void end_preview(const std::vector<RunPtr>& loaded = {});

 signals:
  void opened(const warpsight::Opened& added);
  // Whoever holds a run or works on one lets go now.
  void closing();
  // Runs were opened or closed.
  void runs_changed();
  // The session has analysed more of its runs.
  void analysed();
  // Another run or step range was chosen.
  void choice_changed();
  void preview_changed();
  // The preview is about to end.
  void preview_loaded(const std::vector<warpsight::RunPtr>& runs);
  // `name` is one of the registry's, or empty for the page of one run that was last on show.
  void page_wanted(const QString& name);

  void place_wanted(const std::function<void(warpsight::RunPage&)>& go);
  void kernel_wanted(const std::string& name);
  // The part of `run` that the user has selected on the Timeline page.
  void time_window_changed(const warpsight::RunPtr& run,
                           const std::optional<warpsight::TimeWindow>& window,
                           const QString& title);
  void time_window_dismissed();

  // For the status line, for a few seconds.
  void said(const QString& message);
  void failed(const QString& message);

 private:
  void make_current(const RunPtr& run);
  void analyse_runs();

  Session session_;
  RunPtr current_;
  std::string step_range_;
  std::shared_ptr<const WhatIf> what_if_;
  std::shared_ptr<const Preview> preview_;
  std::unique_ptr<BackgroundTask> analysis_;  // Ends before the session does.
};

}  // namespace warpsight
