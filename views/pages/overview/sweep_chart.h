#pragma once

#include <QWidget>
#include <functional>
#include <vector>

#include "analysis/sweeps/sweep.h"

namespace warpsight {

// Metrics of a sweep against one of its parameters, a dot for each run. A click chooses a run.
class SweepChart : public QWidget {
 public:
  SweepChart(Sweep sweep, std::function<void(std::size_t run)> on_click);

  // For the user to choose from. The first of each is shown at the start.
  QStringList metric_choices() const;
  QStringList axis_choices() const;
  void choose_metric(int index);
  void choose_axis(int index);

  // Where a run's dot is, in the first of the series that are shown.
  std::optional<QPointF> dot_of(std::size_t run, std::size_t series = 0) const;

 protected:
  void paintEvent(QPaintEvent* event) override;
  void mouseReleaseEvent(QMouseEvent* event) override;
  bool event(QEvent* event) override;

 private:
  QRectF plot() const;
  double x_of(std::size_t slot) const;
  void paint_axes(QPainter& painter) const;
  std::optional<std::size_t> run_near(QPointF point) const;

  Sweep sweep_;
  std::function<void(std::size_t)> on_click_;
  std::vector<std::vector<Sweep::Series>> metric_choices_;
  std::vector<Sweep::Series> shown_;
  Nanos highest_ = 1;
  // The distinct values on the horizontal axis are evenly spaced, since sweeps mostly double them.
  std::vector<std::size_t> slot_of_run_;
  QStringList slot_labels_;
  QString axis_title_;
  bool is_by_run_ = true;
};

}  // namespace warpsight
