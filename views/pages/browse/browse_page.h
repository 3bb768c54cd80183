#pragma once

#include <QWidget>
#include <optional>

#include "analysis/findings/overview.h"
#include "views/timeline/canvas.h"

class QComboBox;
class QLabel;
class QPushButton;

namespace warpsight {

class LineLabel;
class TableView;
class TimelineView;

// The sketch of a run that is not loaded, above the results that its file has stored.
class BrowsePage : public QWidget {
  Q_OBJECT

 public:
  explicit BrowsePage(Renderer renderer);

  // With no runs to choose from, nothing can be loaded from here.
  void begin(const QString& name, const QStringList& runs);
  void show_note(const QString& note);
  void allow_loading(bool of_part, bool of_all);
  // Null hides them. The overview is optional.
  void show_results(const AnalysedRun* results, const Overview* overview);

  TimelineView* timeline() const { return timeline_; }
  std::size_t chosen_run() const;

 signals:
  void run_chosen();
  void part_wanted();
  void all_wanted();
  void dismissed();

 private:
  TimelineView* timeline_;
  LineLabel* name_;
  QComboBox* runs_;
  LineLabel* note_;
  QPushButton* load_part_;
  QPushButton* load_all_;
  QPushButton* close_;
  QLabel* headline_;
  TableView* kernels_;
  TableView* ops_;
  QWidget* results_;
};

}  // namespace warpsight
