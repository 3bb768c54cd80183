#pragma once

#include <QWidget>
#include <functional>
#include <vector>

#include "analysis/overview/overview.h"

// Pictures of how GPU time splits into compute, exposed communication, exposed copies and idle.
namespace warpsight {

// One bar, with a legend that gives the figures.
class SplitBar : public QWidget {
 public:
  explicit SplitBar(const TimeSplit& split);

 protected:
  void paintEvent(QPaintEvent* event) override;

 private:
  TimeSplit split_;
};

// A column for each step. Steps that are not steady are faded, and may run off the top.
class StepChart : public QWidget {
 public:
  StepChart(std::vector<StepOverview> steps, std::size_t gpu,
            std::function<void(std::size_t step)> on_click);

 protected:
  void paintEvent(QPaintEvent* event) override;
  void mouseReleaseEvent(QMouseEvent* event) override;

 private:
  QRectF plot() const;
  double column_width() const;

  std::vector<StepOverview> steps_;
  std::size_t gpu_;
  std::function<void(std::size_t)> on_click_;
  Nanos tallest_ = 1;
};

}  // namespace warpsight
