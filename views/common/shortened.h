#pragma once

#include <QFontMetrics>

#include "analysis/names/shorten.h"
#include "views/common/qt_text.h"

namespace warpsight {

// In place of Qt's elidedText(), which cuts in mid-word.
inline QString shortened(const QString& text, int width, const QFontMetrics& font) {
  return qt(shorten(text.toStdString(), width,
                    [&font](std::string_view part) { return font.horizontalAdvance(qt(part)); }));
}

}  // namespace warpsight
