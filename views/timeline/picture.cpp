#include "views/timeline/picture.h"

#include <QFileInfo>
#include <QSaveFile>
#include <vector>

#include "base/error.h"
#include "report/charts/pictures.h"
#include "views/timeline/canvas.h"
#include "views/timeline/layout.h"

namespace warpsight {
namespace {

constexpr int kScale = 2;

DisplayList frame_of(TimelineState state) {
  state.pixel_ratio = kScale;
  state.hovered.reset();
  state.hovered_name.reset();
  return lay_out(state);
}

Drawing::Box box_of(const QRectF& area, QRgb colour = 0, double radius = 0) {
  return {.x = area.x(),
          .y = area.y(),
          .width = area.width(),
          .height = area.height(),
          .paint = colour,
          .radius = radius};
}

Drawing::Path path_of(const QPolygonF& points, QRgb colour, double width) {
  Drawing::Path path{.paint = colour, .width = width};
  for (const QPointF point : points) path.points.push_back({point.x(), point.y()});
  return path;
}

Drawing shapes_of(const DisplayList::Layer& layer) {
  Drawing shapes;
  for (const DisplayList::Box& box : layer.boxes)
    shapes.boxes.push_back(box_of(box.rect, box.colour, box.radius));
  for (const DisplayList::Band& band : layer.bands)
    shapes.paths.push_back(path_of(band.outline(), band.colour, 0));
  for (const DisplayList::Line& line : layer.lines)
    shapes.paths.push_back(path_of(line.points, line.colour, line.width));
  return shapes;
}

Drawing labels_of(const DisplayList::Layer& layer) {
  Drawing labels;
  for (const DisplayList::Text& text : layer.texts) {
    const QFont& font = font_for(text.style);
    const double size = font.pixelSize();
    labels.labels.push_back({text.text.toStdString(), text.baseline.x(),
                             text.baseline.y() - size * Drawing::kBaselineDrop,
                             text_width(text.text, text.style), text.colour, Align::Left, size,
                             font.bold() ? Face::Bold : Face::Plain, true});
  }
  return labels;
}

}  // namespace

QImage image_of(const TimelineState& state) {
  QImage image(state.size.toSize() * kScale, QImage::Format_RGB32);
  image.setDevicePixelRatio(kScale);
  paint_frame(image, frame_of(state));
  return image;
}

QByteArray svg_of(const TimelineState& state) {
  const DisplayList list = frame_of(state);
  const Drawing::Box page = box_of({{}, state.size}, list.background);
  std::vector<SvgLayer> layers = {{page, {.boxes = {page}}}};
  for (const auto part : {shapes_of, labels_of}) {
    for (const DisplayList::Layer& layer : list.layers)
      layers.push_back({box_of(layer.clip), part(layer)});
  }
  return QByteArray::fromStdString(svg_file(page.width, page.height, layers));
}

void save_picture(const TimelineState& state, const QString& path) {
  const QString suffix = QFileInfo(path).suffix().toLower();
  if (suffix != "png" && suffix != "svg")
    throw Error(path.toStdString() + ": the name of a picture must end in .png or .svg");
  QSaveFile file(path);
  const bool is_written =
      file.open(QIODevice::WriteOnly) &&
      (suffix == "svg" ? file.write(svg_of(state)) >= 0 : image_of(state).save(&file, "PNG")) &&
      file.commit();
  if (!is_written) throw Error((path + ": cannot write it: " + file.errorString()).toStdString());
}

}  // namespace warpsight
