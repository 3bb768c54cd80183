#pragma once

#include <QTimer>
#include <QWidget>
#include <memory>

#include "app/engine/record.h"

class QLabel;
class QPushButton;

namespace warpsight {

class BackgroundTask;
class LineLabel;
class OutputView;
class RecordForm;
class TableView;

// Runs a program under the collector, and shows its output and what is captured meanwhile.
class RecordPage : public QWidget {
  Q_OBJECT

 public:
  RecordPage();

  void record();
  // The same, and then compares the result with the recording before it.
  void record_and_compare();
  // Interrupts the program, as Ctrl+C would. A second call kills it.
  void stop();
  void focus_form();

 signals:
  // `before` is empty unless the two are to be compared.
  void open_wanted(const QString& path, const QString& before);

 private:
  struct Live;
  struct Outcome;

  QWidget* make_controls();
  void start(const QString& before);
  void show_live();
  void show_counts(const spool::LiveCounts& counts);
  void finish(const Outcome& outcome, const QString& before);
  void show_state(const QString& headline, const QString& details);

  RecordForm* form_;
  BackgroundTask* task_;
  LineLabel* headline_;
  QLabel* details_;
  LineLabel* counts_;
  TableView* top_;
  OutputView* output_;
  QPushButton* record_ = nullptr;
  QPushButton* again_ = nullptr;
  QPushButton* stop_ = nullptr;
  QPushButton* open_ = nullptr;
  QTimer poll_;
  std::shared_ptr<Live> live_;
  // The last that have events. One that failed is nothing to compare the next with.
  QString last_file_;
  QString failed_file_;
};

}  // namespace warpsight
