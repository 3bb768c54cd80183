#pragma once

#include <QTimer>
#include <QWidget>

class QLabel;
class QProgressBar;

namespace warpsight {

class BackgroundTask;
class LineLabel;

// An error or a warning across the top of the window, until it is dismissed.
class Banner : public QWidget {
 public:
  Banner();

  // An empty message hides it.
  void show_message(const QString& title, const QString& message);

 private:
  LineLabel* title_;
  QLabel* message_;
};

// The stage and progress of a task while it runs, with Cancel.
class ProgressStrip : public QWidget {
 public:
  explicit ProgressStrip(BackgroundTask* task);

 protected:
  void paintEvent(QPaintEvent* event) override;

 private:
  void refresh();

  BackgroundTask* task_;
  LineLabel* stage_;
  QProgressBar* bar_;
  QTimer poll_;
};

}  // namespace warpsight
