#include "views/timeline/display_list.h"

#include <QFontMetricsF>
#include <QHash>
#include <algorithm>
#include <array>
#include <cmath>

#include "analysis/names/shorten.h"
#include "views/common/qt_text.h"

namespace warpsight {
namespace {

// Shaping each label to measure it would take most of a frame, so widths are added up by character.
class Measure {
 public:
  Measure(int pixels, bool bold) {
    font.setPixelSize(pixels);
    font.setBold(bold);
    font.setKerning(false);
    cap_height = QFontMetricsF(font).capHeight();
    ellipsis_ = width(QChar(u'…'));
  }

  qreal width(QChar c) {
    qreal& known = c.unicode() < ascii_.size() ? ascii_[c.unicode()] : others_[c];
    if (known == 0)
      known = c.isSurrogate() ? font.pixelSize() * 0.7 : QFontMetricsF(font).horizontalAdvance(c);
    return known;
  }

  qreal width(std::string_view utf8) {
    qreal sum = 0;
    for (std::size_t at = 0; at < utf8.size(); ++at) {
      if (static_cast<unsigned char>(utf8[at]) < 0x80) {
        sum +=
            width(QLatin1Char(std::max(utf8[at], ' ')));  // one_line() blanks control characters.
      } else if (utf8.substr(at).starts_with("…")) {
        sum += ellipsis_;
        at += 2;
      } else {
        for (const QChar c : one_line(utf8.substr(at))) sum += width(c);
        break;
      }
    }
    return sum;
  }

  QFont font;
  qreal cap_height = 0;

 private:
  std::array<qreal, 128> ascii_{};
  QHash<QChar, qreal> others_;
  qreal ellipsis_ = 0;
};

Measure& measure_for(TextStyle style) {
  // Never destroyed: fonts must not outlive the application object.
  static auto* const measures =
      new std::array{Measure(11, false), Measure(13, false), Measure(13, true)};
  return (*measures)[static_cast<std::size_t>(style)];
}

}  // namespace

const QFont& font_for(TextStyle style) {
  return measure_for(style).font;
}

qreal text_width(const QString& text, TextStyle style) {
  Measure& measure = measure_for(style);
  qreal width = 0;
  for (const QChar c : text) width += measure.width(c);
  return width;
}

QPolygonF DisplayList::Band::outline() const {
  QPolygonF points = right;
  std::reverse(points.begin(), points.end());
  points += left;
  return points;
}

void DisplayList::Layer::join(const Box& box) {
  if (!boxes.empty()) {
    Box& last = boxes.back();
    if (last.colour == box.colour && last.radius == 0 && last.rect.top() == box.rect.top() &&
        last.rect.height() == box.rect.height() && last.rect.right() >= box.rect.left())
      return last.rect.setRight(std::max(last.rect.right(), box.rect.right()));
  }
  boxes.push_back(box);
}

qreal DisplayList::Layer::write(const QRectF& area, const QString& text, QRgb colour,
                                TextStyle style) {
  if (text.isEmpty()) return area.left();
  const qreal width = text_width(text, style);
  if (width > area.width()) return write_utf8(area, text.toStdString(), colour, style);
  const QPointF baseline(std::round(area.left()),
                         std::round(area.center().y() + measure_for(style).cap_height / 2));
  texts.push_back({baseline, text, colour, style});
  return area.left() + width;
}

qreal DisplayList::Layer::write_utf8(const QRectF& area, std::string_view text, QRgb colour,
                                     TextStyle style) {
  Measure& measure = measure_for(style);
  const std::string shown = shorten(
      text, area.width(), [&measure](std::string_view part) { return measure.width(part); });
  return write(area.adjusted(0, 0, 1e6, 0), one_line(shown), colour, style);
}

}  // namespace warpsight
