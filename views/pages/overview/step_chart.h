#pragma once

#include <QWidget>
#include <functional>
#include <memory>

#include "analysis/findings/overview.h"

namespace warpsight {

// A column for each step, split by where its time goes. Slow steps are flagged, and those that are
// not steady are faded and may run off the top. Where steps outnumber the pixels, a column shows
// the slowest of those that share it, so that none is hidden.
class StepChart : public QWidget {
 public:
  StepChart(std::shared_ptr<const Overview> overview,
            std::function<void(std::size_t step)> on_click);

 protected:
  bool event(QEvent* event) override;
  void paintEvent(QPaintEvent* event) override;
  void mouseReleaseEvent(QMouseEvent* event) override;

 private:
  const std::vector<Step>& steps() const { return overview_->steps.all; }
  QRectF plot() const;
  std::size_t column_count() const;
  double pitch() const;
  std::size_t step_in(std::size_t column) const;
  std::optional<std::size_t> step_at(double x) const;
  void paint_axis(QPainter& painter) const;
  void paint_column(QPainter& painter, std::size_t step, double left) const;
  void paint_legend(QPainter& painter) const;

  std::shared_ptr<const Overview> overview_;
  std::function<void(std::size_t)> on_click_;
  Nanos tallest_ = 1;
};

}  // namespace warpsight
