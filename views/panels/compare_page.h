#pragma once

#include <QWidget>
#include <memory>
#include <optional>

#include "analysis/compare/comparison.h"
#include "views/timeline/canvas.h"
#include "views/timeline/scene.h"

class QComboBox;
class QSplitter;

namespace warpsight {

class ChangeTablePanel;
class TimelineView;
class VerdictHeader;

// Before against after: the verdict, two timelines on one scale or paired bars, and the table.
class ComparePage : public QWidget {
 public:
  explicit ComparePage(Renderer renderer);

  // The scenes are of one run of each side. With either null, there are bars and no timelines.
  void show_comparison(std::shared_ptr<const Comparison> comparison, const ScenePtr& before,
                       const ScenePtr& after);
  void clear_selection();

  VerdictHeader* header() const { return header_; }
  TimelineView* timeline() const { return timeline_; }
  ChangeTablePanel* table() const { return table_; }

 protected:
  bool eventFilter(QObject* watched, QEvent* event) override;

 private:
  struct Window {
    Interval before;
    Interval after;
  };

  void offer_windows(const Scene& before, const Scene& after);
  void show_window();
  void follow_timeline();
  void draw_ribbons();
  void draw_bars();
  void share_height();
  bool has_timelines() const;

  VerdictHeader* header_;
  TimelineView* timeline_;
  QWidget* bars_;
  ChangeTablePanel* table_;
  QComboBox* window_choice_;
  QSplitter* stack_;
  std::vector<Window> windows_;
  std::optional<RowChange> chosen_;
  bool user_moved_splitter_ = false;
};

}  // namespace warpsight
