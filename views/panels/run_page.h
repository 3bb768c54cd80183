#pragma once

#include <QWidget>

#include "views/timeline/canvas.h"
#include "views/timeline/scene.h"

class QSplitter;

namespace warpsight {

class DetailsPanel;
class OpTablePanel;
class TimelineView;

// One run: its timeline or charts, its table and the details, with one selection among them.
class RunPage : public QWidget {
 public:
  explicit RunPage(Renderer renderer);

  // An empty OpenRun lets go of the last.
  void show_run(const OpenRun& run);
  void clear_selection();

  TimelineView* timeline() const { return timeline_; }
  OpTablePanel* table() const { return table_; }

 protected:
  void resizeEvent(QResizeEvent* event) override;

 private:
  void follow_timeline();
  void follow_table(const OpRow& row);
  void share_height();

  OpenRun run_;
  TimelineView* timeline_;
  OpTablePanel* table_;
  DetailsPanel* details_;
  QWidget* summary_;
  QSplitter* stack_;
  bool table_leads_ = false;
  bool user_moved_splitter_ = false;
};

}  // namespace warpsight
