#pragma once

#include <QWidget>

#include "analysis/compare/comparison.h"

class QHBoxLayout;

namespace warpsight {

class LineLabel;

// The top of Compare: the verdict, a card for each metric, and the warnings.
class VerdictHeader : public QWidget {
 public:
  VerdictHeader();

  void show_comparison(const Comparison& comparison);
  // At the right of the verdict.
  void add_control(QWidget* control);

 private:
  LineLabel* verdict_;
  LineLabel* sentence_;
  LineLabel* evidence_;
  QHBoxLayout* top_;
  QHBoxLayout* cards_;
};

}  // namespace warpsight
