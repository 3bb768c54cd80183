#include <QGlyphRun>
#include <QPainter>
#include <QRawFont>
#include <algorithm>
#include <array>

#include "views/timeline/canvas.h"

namespace warpsight {
namespace {

// Shaping a thousand labels would take most of a frame. Nearly all are plain Latin, in which a
// character is a glyph, so those are set from a table and drawn together.
class GlyphTable {
 public:
  explicit GlyphTable(TextStyle style) : font(QRawFont::fromFont(font_for(style))) {
    for (char16_t code = u' '; code < kEllipsisSlot + 1 && font.isValid(); ++code) {
      const QChar c = code == kEllipsisSlot ? u'…' : code;
      const QList<quint32> found = font.glyphIndexesForString(c);
      if (c.isPrint() && found.size() == 1) glyphs_[code] = {found[0], text_width(c, style)};
    }
  }

  // Returns false, and adds nothing, if the text needs Qt's shaping or another font.
  bool set(const DisplayList::Text& text, QList<quint32>& indexes, QList<QPointF>& places) const {
    if (std::ranges::any_of(text.text, [this](QChar c) { return glyph_of(c).index == 0; }))
      return false;
    QPointF pen = text.baseline;
    for (const QChar c : text.text) {
      indexes.push_back(glyph_of(c).index);
      places.push_back(pen);
      pen.rx() += glyph_of(c).advance;
    }
    return true;
  }

  QRawFont font;

 private:
  static constexpr char16_t kEllipsisSlot = 256;

  struct Glyph {
    quint32 index = 0;
    qreal advance = 0;
  };

  const Glyph& glyph_of(QChar c) const {
    return glyphs_[c == u'…' ? kEllipsisSlot : c.unicode() < kEllipsisSlot ? c.unicode() : 0];
  }

  std::array<Glyph, kEllipsisSlot + 1> glyphs_;
};

const GlyphTable& table_for(TextStyle style) {
  // Never destroyed: fonts must not outlive the application object.
  static const auto* const tables = new std::array{
      GlyphTable(TextStyle::Small), GlyphTable(TextStyle::Normal), GlyphTable(TextStyle::Bold)};
  return (*tables)[static_cast<std::size_t>(style)];
}

struct Batch {
  std::pair<QRgb, TextStyle> ink;
  QList<quint32> indexes;
  QList<QPointF> places;
};

}  // namespace

void paint_texts(QPainter& painter, const DisplayList& list) {
  for (const DisplayList::Layer& layer : list.layers) {
    painter.setClipRect(layer.clip.toAlignedRect());
    std::vector<Batch> batches;
    for (const DisplayList::Text& text : layer.texts) {
      const std::pair ink(text.colour, text.style);
      const auto known = std::ranges::find(batches, ink, &Batch::ink);
      Batch& batch = known == batches.end() ? batches.emplace_back(Batch{ink}) : *known;
      if (table_for(text.style).set(text, batch.indexes, batch.places)) continue;
      painter.setFont(font_for(text.style));
      painter.setPen(QColor::fromRgba(text.colour));
      painter.drawText(text.baseline, text.text);
    }
    for (const Batch& batch : batches) {
      if (batch.indexes.isEmpty()) continue;
      QGlyphRun run;
      run.setRawFont(table_for(batch.ink.second).font);
      run.setGlyphIndexes(batch.indexes);
      run.setPositions(batch.places);
      painter.setPen(QColor::fromRgba(batch.ink.first));
      painter.drawGlyphRun({}, run);
    }
  }
}

}  // namespace warpsight
