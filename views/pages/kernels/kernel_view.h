#pragma once

#include <QScrollArea>
#include <memory>
#include <optional>

#include "report/charts/duration_charts.h"
#include "report/pages/kernel_report.h"

class QBoxLayout;
class QLabel;
class QPushButton;

namespace warpsight {

class BackgroundTask;
class CodeBox;
class DrawingView;
class StackView;
class TableView;

// What the drill-down shows. It is worked out off the GUI thread.
struct KernelSheet : KernelDrillDown {
  RunPtr run;
  Trend trend;
};

// The drill-down of one kernel.
class KernelView : public QScrollArea {
  Q_OBJECT

 public:
  KernelView();

  void show_kernel(std::shared_ptr<const KernelSheet> sheet);
  // In place of a kernel.
  void show_message(const QString& message);
  // Empty while no kernel is shown.
  DocumentSource document_source() const;

 signals:
  void launch_chosen(warpsight::EventId launch);
  void metrics_wanted();

 private:
  void make_head(QBoxLayout* page);
  void make_charts(QBoxLayout* row);
  void make_launches(QBoxLayout* page);
  void make_shapes(QBoxLayout* page);
  void make_callers(QBoxLayout* page);
  void make_metrics(QBoxLayout* page);
  void show_figures();
  void list_launches(std::optional<std::size_t> bin);
  void show_variant(std::size_t index);
  void show_caller(std::size_t index);
  void show_command(const std::string& command);

  std::shared_ptr<const KernelSheet> sheet_;
  std::shared_ptr<const std::vector<EventId>> listed_;
  std::optional<std::size_t> marked_bin_;
  std::size_t variant_ = 0;
  std::size_t caller_ = 0;
  QLabel* message_ = nullptr;
  QWidget* body_ = nullptr;
  std::vector<QWidget*> launch_cards_;  // Those that need a timeline.
  QLabel* title_ = nullptr;
  QLabel* subtitle_ = nullptr;
  CodeBox* full_name_ = nullptr;
  std::vector<std::pair<QLabel*, QLabel*>> figures_;
  QBoxLayout* more_facts_ = nullptr;
  DrawingView* histogram_ = nullptr;
  DrawingView* trend_ = nullptr;
  QLabel* launches_title_ = nullptr;
  TableView* launches_ = nullptr;
  TableView* variants_ = nullptr;
  QBoxLayout* variant_facts_ = nullptr;
  TableView* callers_ = nullptr;
  CodeBox* stack_ = nullptr;
  StackView* frames_ = nullptr;
  TableView* metrics_ = nullptr;
  QLabel* metrics_note_ = nullptr;
  CodeBox* command_ = nullptr;
  QLabel* command_note_ = nullptr;
  QPushButton* copy_command_ = nullptr;
  BackgroundTask* task_;
};

}  // namespace warpsight
