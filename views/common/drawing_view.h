#pragma once

#include <QWidget>
#include <functional>

#include "report/charts/drawing.h"

namespace warpsight {

// Shows a chart that is drawn anew for each size of the widget, in the colours of the theme.
class DrawingView : public QWidget {
 public:
  using Source = std::function<Drawing(double width, double height)>;

  // With `takes_its_height`, the widget is as high as the chart. Otherwise the chart should fit.
  explicit DrawingView(Source source, bool takes_its_height = true);

  const Drawing& drawing() const { return drawing_; }
  void redraw();

 protected:
  bool event(QEvent* event) override;
  void resizeEvent(QResizeEvent* event) override;
  void paintEvent(QPaintEvent* event) override;

 private:
  Source source_;
  bool takes_its_height_;
  Drawing drawing_;
};

}  // namespace warpsight
