#pragma once

#include <QPointer>
#include <QScrollArea>
#include <memory>

#include "analysis/findings/profile_overview.h"
#include "report/document/document.h"

class QBoxLayout;
class QLabel;

namespace warpsight {

using ProfileOverviewPtr = std::shared_ptr<const ProfileOverview>;

// Where the time of one run goes, below what its job or sweep says. Every claim leads to its
// events. Runs are counted within the profile.
class OverviewPage : public QScrollArea {
  Q_OBJECT

 public:
  OverviewPage();

  // `step_range` is the one that `profile` was made with.
  void show_overview(ProfileOverviewPtr profile, std::size_t run, const std::string& step_range);
  // Adds a sentence on a step's arithmetic to the overview on show. It takes longer to work out.
  void show_step_flops(const std::string& sentence);
  // Shows a line of text in its place, and lets go of the profile.
  void show_message(const QString& text);
  // Empty while a message is shown.
  DocumentSource document_source() const;

 signals:
  void event_chosen(std::size_t run, warpsight::EventId event, warpsight::Interval around);
  void gap_chosen(std::size_t run, const warpsight::Gap& gap);
  void step_chosen(std::size_t run, warpsight::Interval span);
  void row_chosen(const warpsight::OpRow& row);
  void change_chosen(const warpsight::Suggestion& change);
  void run_chosen(std::size_t run);
  // Of a run that is a digest.
  void trace_wanted(std::size_t run);
  void run_shown(std::size_t run);
  void step_range_chosen(const std::string& name);

 private:
  const Overview& overview() const { return profile_->runs[run_]; }

  void add_heat_map(QBoxLayout* parent, HeatMap map, Colour colour);
  void add_job();
  void add_sweep();

  void add_headline();
  void add_changes(QBoxLayout* parent);
  void add_findings(QBoxLayout* parent);
  void add_finding(QBoxLayout* card, const Finding& finding);
  void add_split(QBoxLayout* parent);
  void add_steps(const std::string& step_range);
  void add_idle_time(QBoxLayout* parent);
  void add_classes(QBoxLayout* parent);
  void add_top_rows();
  // For the title of a card, where the cards above it are of the steady steps alone.
  QString of_whole_run() const;

  ProfileOverviewPtr profile_;
  std::size_t run_ = 0;
  QBoxLayout* shared_;  // About the job or the sweep.
  QPointer<QLabel> step_flops_;
  QBoxLayout* own_;  // About the run.
};

}  // namespace warpsight
