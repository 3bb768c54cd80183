#pragma once

#include <QWidget>
#include <memory>
#include <optional>

#include "analysis/compare/matching.h"
#include "views/timeline/canvas.h"
#include "views/timeline/scene.h"

class QComboBox;
class QSplitter;

namespace warpsight {

class ChangeDetails;
class ChangeTablePanel;
class DrawingView;
class TimelineView;
class VerdictHeader;

// Before against after: the verdict, two timelines on one scale or paired bars, the table of
// changes, and the details beside it.
class ComparePage : public QWidget {
  // The class's name keeps its dividers' settings apart from the window's.
  Q_OBJECT

 public:
  explicit ComparePage(Renderer renderer);

  // With no matching there are bars in place of timelines.
  void show_comparison(std::shared_ptr<const Comparison> comparison);
  // The scenes are of the runs that the comparison's matching keeps.
  void show_timelines(const ScenePtr& before, const ScenePtr& after);
  // Lets go of the comparison, and says `reason` in place of its verdict.
  void clear(const QString& reason);
  void clear_selection();

  VerdictHeader* header() const { return header_; }
  TimelineView* timeline() const { return timeline_; }
  ChangeTablePanel* table() const { return table_; }

 protected:
  bool eventFilter(QObject* watched, QEvent* event) override;

 private:
  void offer_windows();
  void show_window();
  void follow_timeline();
  void choose(const RowChange* row);
  void draw_ribbons();
  void share_height();
  bool has_timelines() const;

  VerdictHeader* header_;
  TimelineView* timeline_;
  ChangeTablePanel* table_;
  DrawingView* bars_;
  ChangeDetails* details_;
  QComboBox* window_choice_;
  QSplitter* stack_;
  std::shared_ptr<const Comparison> comparison_;
  std::vector<std::optional<Positions>> windows_;  // Pairs of steps, or nothing for whole runs.
  std::vector<Matching::Joined> joined_;           // In the chosen window.
  const RowChange* chosen_ = nullptr;
  BothSides<std::vector<EventId>> chosen_events_;
  bool user_moved_splitter_ = false;
};

}  // namespace warpsight
