#pragma once

#include <QColor>
#include <QFont>
#include <QPolygonF>
#include <QRectF>
#include <QString>
#include <cstdint>
#include <string_view>
#include <vector>

namespace warpsight {

enum class TextStyle : std::uint8_t { Small, Normal, Bold };
const QFont& font_for(TextStyle style);

// One frame of a timeline as plain shapes. Layout makes it, tests inspect it, and either painter
// draws it: the shapes layer by layer, then all the text.
struct DisplayList {
  struct Box {
    QRectF rect;
    QRgb colour = 0;
    qreal radius = 0;
  };
  // The area between two edges that have the same number of points.
  struct Band {
    QPolygonF left;
    QPolygonF right;
    QRgb colour = 0;

    QPolygonF outline() const;
  };
  struct Line {
    QPolygonF points;
    QRgb colour = 0;
    qreal width = 1;
  };
  struct Text {
    QPointF baseline;
    QString text;
    QRgb colour = 0;
    TextStyle style = TextStyle::Small;
  };
  struct Layer {
    QRectF clip;
    std::vector<Box> boxes;
    std::vector<Band> bands;
    std::vector<Line> lines;
    std::vector<Text> texts;

    // Adds a square box, as part of the last if it is like it and touches its right edge.
    void join(const Box& box);
    // Writes `text` at the left of `area`, centred in its height and shortened to fit.
    // Returns the x at which it ends.
    qreal write(const QRectF& area, const QString& text, QRgb colour, TextStyle style);
    // Quicker for a name from a profile, which seldom fits whole.
    qreal write_utf8(const QRectF& area, std::string_view text, QRgb colour, TextStyle style);
  };

  QRgb background = 0;
  std::vector<Layer> layers;
};

qreal text_width(const QString& text, TextStyle style);

}  // namespace warpsight
