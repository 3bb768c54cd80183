#pragma once

#include <QWidget>

#include "analysis/compare/comparison.h"

class QHBoxLayout;
class QLabel;

namespace warpsight {

class LineLabel;

// The top of Compare: the verdict, a card for each metric, and the warnings.
class VerdictHeader : public QWidget {
 public:
  VerdictHeader();

  void show_comparison(const Comparison& comparison);
  // In place of the verdict, until the next comparison.
  void show_waiting(const QString& text);
  // At the right of the verdict.
  void add_action(QWidget* control);
  // Under those.
  void add_control(QWidget* control);

 private:
  void show_snapshots(const MemoryChange& change);

  LineLabel* verdict_;
  LineLabel* sentence_;
  QLabel* evidence_;
  LineLabel* remarks_;
  QHBoxLayout* top_;
  QHBoxLayout* second_;
  QHBoxLayout* cards_;
};

}  // namespace warpsight
