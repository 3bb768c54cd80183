#pragma once

#include <QString>
#include <QStringList>
#include <string_view>

namespace warpsight {

inline QString qt(std::string_view text) {
  return QString::fromUtf8(text.data(), static_cast<qsizetype>(text.size()));
}

// For a place with room for one line. Qt would lay out all of a very long name.
inline QString one_line(std::string_view text) {
  QString line = qt(text.substr(0, 1000));
  for (QChar& c : line) {
    if (c.category() == QChar::Other_Control || c.category() == QChar::Separator_Line) c = u' ';
  }
  return line;
}

// Qt reads a tooltip as HTML if it looks like HTML, so profile text is always escaped for one.
inline QString plain_tooltip(const QString& text) {
  constexpr qsizetype kLongest = 2000;
  const QString shown = text.size() > kLongest ? text.left(kLongest) + u'…' : text;
  const bool wraps = shown.size() > 100 && shown.split(u'\n').first().size() > 100;
  return QStringLiteral("<p style='white-space:%1'>%2</p>")
      .arg(wraps ? u"pre-wrap" : u"pre", shown.toHtmlEscaped());
}

}  // namespace warpsight
