#pragma once

#include <QWidget>
#include <memory>

#include "analysis/path/critical_path.h"
#include "views/tables/table_menu.h"
#include "views/timeline/canvas.h"
#include "views/timeline/timeline_state.h"

class QButtonGroup;
class QLabel;

namespace warpsight {

class DrawingView;
class FilterBox;
class TableView;
class TimelineView;

// A critical path made ready to draw, off the window's thread.
struct DrawnPath {
  // `scenes` are of the runs of the path's graph.
  DrawnPath(CriticalPath given, std::vector<ScenePtr> of_runs);

  CriticalPath path;
  std::vector<ScenePtr> scenes;
  std::vector<std::vector<EventId>> events;  // By run: those that lie mostly on the path.
  std::vector<PathLeg> legs;
};

// The critical path on a timeline that fades the rest, above its sums.
class PathPage : public QWidget {
  Q_OBJECT

 public:
  explicit PathPage(Renderer renderer);

  void show_path(std::shared_ptr<const DrawnPath> drawn);
  // Shows a line of text in its place, and lets go of the path.
  void show_message(const QString& text);

  const std::shared_ptr<const DrawnPath>& shown() const { return drawn_; }
  TableSnapshot snapshot() const;
  TimelineView* timeline() const { return timeline_; }
  FilterBox* filter_box() const { return filter_; }

 private:
  enum Tab : std::uint8_t { Rows, Ops, Layers, Ranks, Waits };

  QWidget* make_table_bar();
  const std::vector<PathRow>& rows() const;
  void fill_table();
  void choose_row(std::size_t row);
  void explain_selection();

  std::shared_ptr<const DrawnPath> drawn_;
  QLabel* headline_;
  QLabel* notes_;
  DrawingView* parts_;
  TimelineView* timeline_;
  QButtonGroup* tabs_;
  FilterBox* filter_;
  QLabel* hint_;
  TableView* table_;
  QWidget* body_;
};

}  // namespace warpsight
