#include "views/timeline/picture.h"

#include <QFileInfo>
#include <QSaveFile>
#include <QXmlStreamWriter>
#include <algorithm>

#include "base/error.h"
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

class SvgWriter {
 public:
  explicit SvgWriter(QByteArray* bytes) : xml_(bytes) { xml_.setAutoFormatting(true); }

  void write(const DisplayList& list, QSizeF size) {
    xml_.writeStartElement("svg");
    xml_.writeDefaultNamespace("http://www.w3.org/2000/svg");
    number("width", size.width());
    number("height", size.height());
    xml_.writeAttribute("viewBox", QString("0 0 %1 %2").arg(size.width()).arg(size.height()));
    xml_.writeAttribute("font-family", font_for(TextStyle::Small).family() + ", sans-serif");
    rect({{}, size});
    paint("fill", list.background);
    for (std::size_t i = 0; i < list.layers.size(); ++i) {
      xml_.writeStartElement("clipPath");
      xml_.writeAttribute("id", QString("layer%1").arg(i));
      rect(list.layers[i].clip);
      xml_.writeEndElement();
    }
    for (const auto part : {&SvgWriter::shapes, &SvgWriter::texts}) {
      for (std::size_t i = 0; i < list.layers.size(); ++i) {
        xml_.writeStartElement("g");
        xml_.writeAttribute("clip-path", QString("url(#layer%1)").arg(i));
        (this->*part)(list.layers[i]);
        xml_.writeEndElement();
      }
    }
    xml_.writeEndDocument();
  }

 private:
  void number(const char* name, double value) { xml_.writeAttribute(name, QString::number(value)); }

  void paint(const QString& name, QRgb colour) {
    xml_.writeAttribute(name, QColor(colour).name());
    if (qAlpha(colour) < 255)
      xml_.writeAttribute(name + "-opacity", QString::number(qAlpha(colour) / 255.0, 'g', 2));
  }

  void rect(const QRectF& area) {
    xml_.writeEmptyElement("rect");
    number("x", area.x());
    number("y", area.y());
    number("width", std::max(0.0, area.width()));
    number("height", std::max(0.0, area.height()));
  }

  void path(const char* element, const QPolygonF& points) {
    QStringList list;
    for (const QPointF point : points) list << QString("%1,%2").arg(point.x()).arg(point.y());
    xml_.writeEmptyElement(element);
    xml_.writeAttribute("points", list.join(' '));
  }

  void shapes(const DisplayList::Layer& layer) {
    for (const DisplayList::Box& box : layer.boxes) {
      rect(box.rect);
      if (box.radius > 0) number("rx", box.radius);
      paint("fill", box.colour);
    }
    for (const DisplayList::Band& band : layer.bands) {
      path("polygon", band.outline());
      paint("fill", band.colour);
    }
    for (const DisplayList::Line& line : layer.lines) {
      path("polyline", line.points);
      xml_.writeAttribute("fill", "none");
      paint("stroke", line.colour);
      number("stroke-width", line.width);
    }
  }

  void texts(const DisplayList::Layer& layer) {
    for (const DisplayList::Text& text : layer.texts) {
      xml_.writeStartElement("text");
      number("x", text.baseline.x());
      number("y", text.baseline.y());
      number("font-size", font_for(text.style).pixelSize());
      if (font_for(text.style).bold()) xml_.writeAttribute("font-weight", "bold");
      // A reader with other fonts must not run past the end of an event.
      number("textLength", text_width(text.text, text.style));
      paint("fill", text.colour);
      QString content = text.text;
      for (QChar& c : content) {
        if (c < u' ' || c > QChar::ReplacementCharacter)
          c = QChar::ReplacementCharacter;  // XML has none of these.
      }
      xml_.writeCharacters(content);
      xml_.writeEndElement();
    }
  }

  QXmlStreamWriter xml_;
};

}  // namespace

QImage image_of(const TimelineState& state) {
  QImage image(state.size.toSize() * kScale, QImage::Format_RGB32);
  image.setDevicePixelRatio(kScale);
  paint_frame(image, frame_of(state));
  return image;
}

QByteArray svg_of(const TimelineState& state) {
  QByteArray bytes;
  SvgWriter(&bytes).write(frame_of(state), state.size);
  return bytes;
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
