#pragma once

#include <QWidget>
#include <functional>
#include <optional>

#include "analysis/sweeps/heat_map.h"

namespace warpsight {

// Cells show their times where there is room, and in a tooltip always. A click chooses a run.
class HeatMapChart : public QWidget {
 public:
  HeatMapChart(HeatMap map, QRgb colour, std::function<void(std::size_t run)> on_click);

  void mark_run(std::size_t run);

  QRectF cell_rect(std::size_t row, std::size_t column) const;

 protected:
  void paintEvent(QPaintEvent* event) override;
  void mouseReleaseEvent(QMouseEvent* event) override;
  bool event(QEvent* event) override;

 private:
  std::optional<std::size_t> row_at(double y) const;
  void write(QPainter& painter, const QRectF& area, const QString& text, Qt::Alignment side) const;

  HeatMap map_;
  QRgb colour_;
  std::size_t current_run_ = 0;
  std::function<void(std::size_t)> on_click_;
  Nanos hottest_ = 1;
  int label_width_ = 0;
  int row_height_;
};

}  // namespace warpsight
