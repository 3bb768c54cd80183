#include "views/timeline/display_list.h"

#include <QFontMetricsF>
#include <QHash>
#include <algorithm>
#include <array>
#include <cmath>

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
  }

  qreal width(QChar c) {
    qreal& known = c.unicode() < ascii_.size() ? ascii_[c.unicode()] : others_[c];
    if (known == 0)
      known = c.isSurrogate() ? font.pixelSize() * 0.7 : QFontMetricsF(font).horizontalAdvance(c);
    return known;
  }

  QFont font;
  qreal cap_height = 0;

 private:
  std::array<qreal, 128> ascii_{};
  QHash<QChar, qreal> others_;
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
  qreal width = 0;
  for (const QChar c : text) width += measure_for(style).width(c);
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
  constexpr qsizetype kFewestLetters = 2;
  Measure& measure = measure_for(style);
  qsizetype count = 0;
  qreal width = 0;
  while (count < text.size() && width + measure.width(text[count]) <= area.width())
    width += measure.width(text[count++]);
  const bool is_cut = count < text.size();
  if (is_cut) {
    width += measure.width(u'…');
    while (count > 0 && (width > area.width() || text[count - 1].isHighSurrogate()))
      width -= measure.width(text[--count]);
  }
  if (count == 0 || (is_cut && count < kFewestLetters)) return area.left();
  const QPointF baseline(std::round(area.left()),
                         std::round(area.center().y() + measure.cap_height / 2));
  texts.push_back({baseline, is_cut ? text.left(count) + u'…' : text, colour, style});
  return area.left() + width;
}

}  // namespace warpsight
