#pragma once

#include <QObject>

#include "views/pages/overview/overview_page.h"
#include "views/timeline/scene.h"

namespace warpsight {

class BackgroundTask;
class RunPage;

// Works out the overview of the runs that were opened together, in the background, and takes the
// user from its claims to the timeline.
class OverviewController : public QObject {
  Q_OBJECT

 public:
  OverviewController(OverviewPage* page, RunPage* run_page);

  // `current` is one of `runs`, and the run page shows it already. No runs lets go of the last.
  void show(std::vector<OpenRun> runs, const AnalysedRunPtr& current);
  // The report of `warpsight analyze`. Empty while it is being worked out.
  std::string markdown() const;

 signals:
  void run_chosen(const warpsight::AnalysedRunPtr& run);
  void timeline_wanted();
  void failed(const QString& message);

 private:
  void compute();
  void present();
  void open_timeline(std::size_t run);

  OverviewPage* page_;
  RunPage* run_page_;
  BackgroundTask* task_;
  std::vector<OpenRun> runs_;
  std::size_t current_ = 0;
  std::string step_range_;
  ProfileOverviewPtr profile_;
};

}  // namespace warpsight
