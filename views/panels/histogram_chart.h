#pragma once

#include <QWidget>

#include "analysis/event_facts.h"

namespace warpsight {

// The spread of some durations, with the bin of one of them picked out.
class HistogramChart : public QWidget {
 public:
  HistogramChart(Histogram histogram, Nanos marked, QRgb colour);

 protected:
  void paintEvent(QPaintEvent* event) override;

 private:
  Histogram histogram_;
  Nanos marked_;
  QRgb colour_;
};

}  // namespace warpsight
