#pragma once

#include <QWidget>
#include <optional>

#include "analysis/index/histogram.h"
#include "analysis/kernels/event_facts.h"

namespace warpsight {

// The spread of some durations. A click chooses a bin.
class HistogramChart : public QWidget {
  Q_OBJECT

 public:
  HistogramChart();

  void show_histogram(Histogram histogram, QRgb colour);
  void mark(std::optional<std::size_t> bin);
  // The middle of a bin's column.
  QPoint point_of(std::size_t bin) const;

 signals:
  void bin_chosen(std::size_t bin);

 protected:
  void paintEvent(QPaintEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  bool event(QEvent* event) override;

 private:
  int left_of(std::size_t bin) const;
  std::optional<std::size_t> bin_near(int x) const;

  Histogram histogram_;
  std::optional<std::size_t> marked_;
  QRgb colour_ = 0;
};

}  // namespace warpsight
