#include <QPainter>
#include <QWidget>
#include <algorithm>
#include <cmath>
#include <cstring>
#include <span>

#include "views/timeline/canvas.h"

namespace warpsight {
namespace {

// Writes boxes straight into an image. A frame has tens of thousands, most of them a pixel or two
// wide, and QPainter spends more on setting each up than on filling it.
class BoxFiller {
 public:
  BoxFiller(QImage& image, const QRectF& clip)
      : pixels_(reinterpret_cast<QRgb*>(image.bits())),
        stride_(image.bytesPerLine() / 4),
        scale_(image.devicePixelRatio()),
        clip_(in_pixels(clip) & image.rect()) {}

  void fill(std::span<const DisplayList::Box> boxes) const {
    while (!boxes.empty()) {
      const auto differs = [&first = boxes[0].rect](const DisplayList::Box& box) {
        return box.radius > 0 || box.rect.top() != first.top() ||
               box.rect.height() != first.height();
      };
      const std::span alike(boxes.begin(), std::find_if(boxes.begin(), boxes.end(), differs));
      const std::span taken = boxes.first(std::max<std::size_t>(alike.size(), 1));
      if (alike.size() < 4 || !fill_by_copying(alike)) {
        for (const DisplayList::Box& box : taken) fill(box);
      }
      boxes = boxes.subspan(taken.size());
    }
  }

 private:
  // Square boxes of one top and height, on a ground that is the same in each line of pixels, need
  // drawing in only one line. Returns false, with nothing drawn, if the ground is not so.
  bool fill_by_copying(std::span<const DisplayList::Box> boxes) const {
    QRectF bounds = boxes[0].rect;
    for (const DisplayList::Box& box : boxes) {
      bounds.setLeft(std::min(bounds.left(), box.rect.left()));
      bounds.setRight(std::max(bounds.right(), box.rect.right()));
    }
    const QRect area = in_pixels(bounds) & clip_;
    if (area.isEmpty()) return true;
    const auto line = [&](int y) { return pixels_ + (area.top() + y) * stride_ + area.left(); };
    const std::size_t bytes = static_cast<std::size_t>(area.width()) * sizeof(QRgb);
    for (int y = 1; y < area.height(); ++y) {
      if (std::memcmp(line(0), line(y), bytes) != 0) return false;
    }
    for (const DisplayList::Box& box : boxes) {
      const int left = pixel(box.rect.left());
      blend({left, area.top(), pixel(box.rect.right()) - left, 1}, box.colour, qAlpha(box.colour));
    }
    for (int y = 1; y < area.height(); ++y) std::memcpy(line(y), line(0), bytes);
    return true;
  }

  void fill(const DisplayList::Box& box) const {
    QRect rect = in_pixels(box.rect);
    const int radius = std::min({qRound(box.radius * scale_), rect.width() / 2, rect.height() / 2});
    // Each row of the corners is set in by the circle, and ends in a pixel that is partly covered.
    for (int row = 0; row < radius; ++row) {
      const double rise = radius - row - 0.5;
      const double inset = radius - std::sqrt(radius * radius - rise * rise);
      const int whole = static_cast<int>(inset);
      const auto edge_alpha = static_cast<int>(qAlpha(box.colour) * (1 - (inset - whole)));
      for (const int y : {rect.top() + row, rect.bottom() - row}) {
        blend({rect.left() + whole + 1, y, rect.width() - 2 * whole - 2, 1}, box.colour,
              qAlpha(box.colour));
        for (const int x : {rect.left() + whole, rect.right() - whole})
          blend({x, y, 1, 1}, box.colour, edge_alpha);
      }
    }
    if (radius > 0) rect.adjust(0, radius, 0, -radius);
    blend(rect, box.colour, qAlpha(box.colour));
  }

  int pixel(double at) const { return qRound(std::clamp(at * scale_, -1e6, 1e6)); }

  QRect in_pixels(const QRectF& rect) const {
    return {QPoint(pixel(rect.left()), pixel(rect.top())),
            QPoint(pixel(rect.right()) - 1, pixel(rect.bottom()) - 1)};
  }

  void blend(const QRect& rect, QRgb colour, int alpha) const {
    const int left = std::max(rect.left(), clip_.left());
    const int width = std::min(rect.right(), clip_.right()) + 1 - left;
    if (width <= 0) return;
    // Red and blue share one multiplication.
    const auto share = static_cast<QRgb>(alpha + alpha / 128);
    const QRgb red_blue = (colour & 0xff00ff) * share;
    const QRgb green = (colour & 0xff00) * share;
    const int bottom = std::min(rect.bottom(), clip_.bottom());
    for (int y = std::max(rect.top(), clip_.top()); y <= bottom; ++y) {
      QRgb* line = pixels_ + y * stride_ + left;
      if (alpha == 255) {
        std::fill_n(line, width, colour);
        continue;
      }
      for (int x = 0; x < width; ++x) {
        line[x] = 0xff000000 | (((line[x] & 0xff00ff) * (256 - share) + red_blue) >> 8 & 0xff00ff) |
                  (((line[x] & 0xff00) * (256 - share) + green) >> 8 & 0xff00);
      }
    }
  }

  QRgb* pixels_;
  qsizetype stride_;
  double scale_;
  QRect clip_;
};

void paint_curves(QImage& image, const DisplayList::Layer& layer) {
  if (layer.bands.empty() && layer.lines.empty()) return;
  QPainter painter(&image);
  painter.setClipRect(layer.clip);
  painter.setRenderHint(QPainter::Antialiasing);
  painter.setPen(Qt::NoPen);
  for (const DisplayList::Band& band : layer.bands) {
    painter.setBrush(QColor::fromRgba(band.colour));
    painter.drawPolygon(band.outline());
  }
  for (const DisplayList::Line& line : layer.lines) {
    QPen pen(QColor::fromRgba(line.colour), line.width);
    pen.setCosmetic(line.width == 1);
    painter.setPen(pen);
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
    const QSize pixels = (QSizeF(size()) * devicePixelRatioF()).toSize() + QSize(1, 1);
    if (image_.size() != pixels) image_ = QImage(pixels, QImage::Format_RGB32);
    if (image_.isNull()) return;
    image_.setDevicePixelRatio(devicePixelRatioF());
    paint_frame(image_, frames_());
    QPainter(this).drawImage(0, 0, image_);
  }

 private:
  FrameSource frames_;
  QImage image_;
};

}  // namespace

void paint_frame(QImage& image, const DisplayList& list) {
  image.fill(list.background);
  for (const DisplayList::Layer& layer : list.layers) {
    BoxFiller(image, layer.clip).fill(layer.boxes);
    paint_curves(image, layer);
  }
  QPainter painter(&image);
  paint_texts(painter, list);
}

QWidget* make_raster_canvas(FrameSource frames) {
  return new RasterCanvas(std::move(frames));
}

}  // namespace warpsight
