#pragma once

#include <QWidget>

#include "analysis/run/analysed_run.h"
#include "views/tables/call_tree_model.h"
#include "views/tables/table_menu.h"

class QComboBox;
class QLabel;
class QPushButton;
class QTreeView;

namespace warpsight {

class BackgroundTask;
class FlameGraph;

// The call tree beside its flame graph, with one selection.
class CallTreePanel : public QWidget {
  Q_OBJECT

 public:
  CallTreePanel();

  // The direction, the measure and the choice of Python frames, for the owner to place.
  QWidget* controls() const { return controls_; }
  // `run` must have a timeline.
  void show_run(AnalysedRunPtr run, std::optional<TimeWindow> window, NameFilter focus);
  void clear();
  TableSnapshot snapshot() const;

 signals:
  void events_chosen(const std::vector<warpsight::EventId>& events);
  void kernel_activated(const std::string& name);

 private:
  void recompute();
  void present(CallTreePtr tree, const QString& why_empty);
  void follow_tree(const QModelIndex& current);
  void follow_graph(CallTree::Index node);

  AnalysedRunPtr run_;
  CallTreeSpec spec_;
  CallTreePtr tree_;
  QWidget* controls_;
  QComboBox* direction_;
  QComboBox* measure_;
  QPushButton* with_python_;
  CallTreeModel* model_;
  QTreeView* view_;
  FlameGraph* graph_;
  QLabel* message_;
  BackgroundTask* task_;
  BackgroundTask* events_task_;
};

}  // namespace warpsight
