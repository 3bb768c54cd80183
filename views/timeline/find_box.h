#pragma once

#include <QPointer>
#include <QWidget>

class QLineEdit;

namespace warpsight {

class BackgroundTask;
class LineLabel;
class TimelineView;

// Searches the timeline that is showing, in the background, and steps through the matches. With no
// timeline showing it hides.
class FindBox : public QWidget {
  Q_OBJECT

 public:
  FindBox();

  void serve(TimelineView* timeline);
  // Takes the focus, with its text selected.
  void begin();
  void clear();
  // To the next match, or with -1 the previous. If the search is still running, once it ends.
  void step(int direction);

 protected:
  bool eventFilter(QObject* watched, QEvent* event) override;

 private:
  void search();
  void show_count();
  void say(const QString& text, bool is_problem = false);

  QPointer<TimelineView> timeline_;
  BackgroundTask* task_;
  QLineEdit* field_;
  LineLabel* count_;
  QList<QWidget*> arrows_;
  int waiting_step_ = 0;
};

}  // namespace warpsight
