#pragma once

#include <QImage>
#include <memory>

#include "analysis/memory/memory_profile.h"
#include "report/charts/memory_chart.h"
#include "views/common/drawing_view.h"

namespace warpsight {

// The bands of a pool over time. The wheel or W and S zoom, a drag or A and D pan, and a click or
// the arrow keys choose a moment.
class MemoryView : public DrawingView {
  Q_OBJECT

 public:
  MemoryView();

  // Both may be null. The zoom stays if the bands are of the same pool.
  void show_bands(std::shared_ptr<const MemoryProfile> profile,
                  std::shared_ptr<const MemoryBands> bands);
  void mark(Nanos moment, std::optional<std::size_t> band);
  void show_time(Interval time);
  // Its drawing has gone to the widget.
  const MemoryChart& chart() const { return chart_; }

 signals:
  void moment_chosen(warpsight::Nanos time, std::optional<std::size_t> band);

 protected:
  bool event(QEvent* event) override;
  void wheelEvent(QWheelEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mouseReleaseEvent(QMouseEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;
  void paintEvent(QPaintEvent* event) override;

 private:
  struct Drag {
    double x = 0;
    Interval time;
    bool has_moved = false;
  };

  Drawing draw(double width, double height);
  void paint_bands();
  void zoom(double factor, Nanos around);
  void pan(Interval from, double pixels);
  QString tip_at(QPointF point) const;

  std::shared_ptr<const MemoryProfile> profile_;
  std::shared_ptr<const MemoryBands> bands_;
  MemoryChartView view_;
  MemoryChart chart_;
  QImage image_;
  std::optional<Drag> drag_;
};

}  // namespace warpsight
