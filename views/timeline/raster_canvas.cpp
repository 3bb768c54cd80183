#include <QPainter>
#include <QWidget>
#include <algorithm>

#include "views/timeline/canvas.h"

namespace warpsight {
namespace {

void paint_shapes(QPainter& painter, const DisplayList::Layer& layer) {
  painter.setClipRect(layer.clip);
  painter.setPen(Qt::NoPen);
  for (const DisplayList::Box& box : layer.boxes) {
    const QColor colour = QColor::fromRgba(box.colour);
    painter.setRenderHint(QPainter::Antialiasing, box.radius > 0);
    if (box.radius > 0) {
      painter.setBrush(colour);
      painter.drawRoundedRect(box.rect, box.radius, box.radius);
    } else {
      painter.fillRect(box.rect, colour);
    }
  }
  painter.setRenderHint(QPainter::Antialiasing);
  for (const DisplayList::Band& band : layer.bands) {
    QPolygonF outline = band.right;
    std::reverse(outline.begin(), outline.end());
    painter.setBrush(QColor::fromRgba(band.colour));
    painter.drawPolygon(outline + band.left);
  }
  for (const DisplayList::Line& line : layer.lines) {
    painter.setPen(QPen(QColor::fromRgba(line.colour), line.width));
    painter.drawPolyline(line.points);
  }
}

class RasterCanvas final : public QWidget {
 public:
  explicit RasterCanvas(FrameSource frames) : frames_(std::move(frames)) {
    setAttribute(Qt::WA_OpaquePaintEvent);
  }

 protected:
  void paintEvent(QPaintEvent* /*event*/) override {
    const DisplayList list = frames_();
    QPainter painter(this);
    painter.fillRect(rect(), QColor(list.background));
    for (const DisplayList::Layer& layer : list.layers) paint_shapes(painter, layer);
    paint_texts(painter, list);
  }

 private:
  FrameSource frames_;
};

}  // namespace

void paint_texts(QPainter& painter, const DisplayList& list) {
  for (const DisplayList::Layer& layer : list.layers) {
    painter.setClipRect(layer.clip);
    for (const DisplayList::Text& text : layer.texts) {
      if (painter.font() != font_for(text.style)) painter.setFont(font_for(text.style));
      painter.setPen(QColor::fromRgba(text.colour));
      painter.drawText(text.baseline, text.text);
    }
  }
}

QWidget* make_raster_canvas(FrameSource frames) {
  return new RasterCanvas(std::move(frames));
}

}  // namespace warpsight
