#include "views/common/code_box.h"

#include <QFontDatabase>
#include <QTextBlock>
#include <algorithm>

#include "analysis/names/tell_apart.h"
#include "views/common/qt_text.h"

namespace warpsight {

QFont code_font() {
  QFont font = QFontDatabase::systemFont(QFontDatabase::FixedFont);
  font.setStyleHint(QFont::Monospace);
  font.setPointSizeF(QFont().pointSizeF());
  return font;
}

CodeBox::CodeBox(const char* name, int most_lines) : most_lines_(most_lines) {
  setObjectName(name);
  setReadOnly(true);
  setFrameShape(QFrame::NoFrame);
  setFont(code_font());
  setMinimumWidth(80);
}

void CodeBox::set_code(std::string_view text) {
  // Qt lays out the whole of a line, however little of it shows.
  setPlainText(qt(cut_to(text, 20'000)));
  fit_height();
}

void CodeBox::resizeEvent(QResizeEvent* event) {
  QPlainTextEdit::resizeEvent(event);
  fit_height();
}

void CodeBox::fit_height() {
  const double line = QFontMetricsF(font()).height() + 1;
  double height = 0;
  for (QTextBlock block = document()->begin(); block.isValid() && height < most_lines_ * line;
       block = block.next())
    height += blockBoundingRect(block).height();
  setFixedHeight(qRound(std::clamp(height, line, most_lines_ * line)) + 10);
}

}  // namespace warpsight
