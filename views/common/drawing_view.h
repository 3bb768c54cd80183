#pragma once

#include <QWidget>
#include <functional>
#include <optional>
#include <string>

#include "report/charts/drawing.h"

namespace warpsight {

// Shows a chart that is drawn anew for each size of the widget, in the colours of the theme.
class DrawingView : public QWidget {
  Q_OBJECT

 public:
  using Source = std::function<Drawing(double width, double height)>;
  using Tips = std::function<std::string(const Drawing::Box&)>;

  // With `takes_its_height`, the widget is as high as the chart. Otherwise the chart should fit.
  explicit DrawingView(Source source, bool takes_its_height = true);

  const Drawing& drawing() const { return drawing_; }
  void redraw();
  // A click on a box with an id calls `choose`, and so does Enter after the arrow keys. `tips`
  // gives those boxes' tooltips, for a chart that has too many to write in advance.
  void on_choice(std::function<void(std::size_t id)> choose, Tips tips = {});
  void outline(std::optional<std::size_t> id);
  // Of the first box with this id.
  std::optional<QRectF> rect_of(std::size_t id) const;

 signals:
  void double_clicked(std::optional<std::size_t> id);

 protected:
  // For a subclass, whose members the constructor's source cannot yet use.
  void set_source(Source source) { source_ = std::move(source); }

  bool event(QEvent* event) override;
  void resizeEvent(QResizeEvent* event) override;
  void paintEvent(QPaintEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseDoubleClickEvent(QMouseEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;
  void focusInEvent(QFocusEvent* event) override;
  void focusOutEvent(QFocusEvent* event) override;

 private:
  std::string tip_at(QPointF point) const;
  void move_outline(int by);

  Source source_;
  bool takes_its_height_;
  Drawing drawing_;
  std::function<void(std::size_t)> choose_;
  Tips tips_;
  std::optional<std::size_t> outlined_;
};

}  // namespace warpsight
