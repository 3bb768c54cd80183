#pragma once

#include <QWidget>

#include "analysis/findings/profile_overview.h"
#include "views/timeline/canvas.h"
#include "views/timeline/scene.h"

class QSplitter;

namespace warpsight {

class DetailsPanel;
class OpTablePanel;
class TimelineView;

// One run: its timeline or charts, its table and the details, with one selection among them.
class RunPage : public QWidget {
  Q_OBJECT

 public:
  explicit RunPage(Renderer renderer);

  // Call it again when the scene or the analysis that `run` lacked is ready. With neither, it lets
  // go of the last run.
  void show_run(const OpenRun& run);
  // Explains gaps from now on, and if the runs are one job, puts them on one timeline. `runs` are
  // those of `profile`, and the run on show is among them. Null lets go of the last.
  void use_overview(std::shared_ptr<const ProfileOverview> profile, std::vector<OpenRun> runs);
  void clear_selection();

  // Places in the run on show, which must have its scene.
  void go_to_event(EventId event, Interval around);
  // Leaves the selected range alone.
  void reveal(EventId event);
  void go_to_gap(const Gap& gap);
  void go_to_time(Interval time);
  void go_to_row(const OpRow& row);

  TimelineView* timeline() const { return timeline_; }
  OpTablePanel* table() const { return table_; }

 signals:
  // A click in the timeline of a job has gone to another of its ranks.
  void rank_chosen(const warpsight::AnalysedRunPtr& run);
  void kernel_wanted(const std::string& name);

 protected:
  void resizeEvent(QResizeEvent* event) override;

 private:
  void show_job();
  void show_found_steps();
  void follow_timeline();
  void follow_table(const std::vector<EventId>& events);
  void offer_steps();
  void follow_range();
  void follow_pane(std::size_t pane);
  void explain_gap(const Row& row, Nanos time);
  void show_gap(const Gap& gap);
  void share_height();
  std::optional<std::size_t> place_in_profile(const OpenRun& run) const;
  const Overview* overview() const;

  OpenRun run_;
  std::size_t pane_ = 0;  // Of run_, on the timeline.
  bool shows_job_ = false;
  std::shared_ptr<const ProfileOverview> profile_;
  std::vector<OpenRun> profile_runs_;
  TimelineView* timeline_;
  OpTablePanel* table_;
  DetailsPanel* details_;
  QWidget* summary_;
  QSplitter* stack_;
  bool table_leads_ = false;
  bool user_moved_splitter_ = false;
};

}  // namespace warpsight
