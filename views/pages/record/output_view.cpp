#include "views/pages/record/output_view.h"

#include <QFontDatabase>
#include <QScrollBar>
#include <utility>

namespace warpsight {
namespace {

constexpr int kMostLines = 5000;
constexpr qsizetype kLongestLine = 2000;

}  // namespace

OutputView::OutputView() {
  setReadOnly(true);
  setUndoRedoEnabled(false);
  setMaximumBlockCount(kMostLines);
  setFont(QFontDatabase::systemFont(QFontDatabase::FixedFont));
}

void OutputView::restart() {
  clear();
  line_.clear();
  decoder_.resetState();
  state_ = State::Text;
}

void OutputView::add(std::string_view bytes) {
  if (bytes.empty()) return;
  QStringList lines;
  const QString text = decoder_(QByteArrayView(bytes.data(), std::ssize(bytes)));
  for (const QChar c : text) {
    if (state_ == State::AfterEscape) {
      state_ = c == u'[' ? State::InSequence : State::Text;
    } else if (state_ == State::InSequence) {
      if (c >= u'@') state_ = State::Text;
    } else if (c == u'\r') {
      state_ = State::AfterReturn;
    } else if (c == u'\n') {
      lines.push_back(std::exchange(line_, {}));
      state_ = State::Text;
    } else {
      if (state_ == State::AfterReturn) line_.clear();
      state_ = c == u'\x1b' ? State::AfterEscape : State::Text;
      if (line_.size() < kLongestLine && (c >= u' ' || c == u'\t')) line_ += c;
    }
  }
  lines.push_back(line_);

  QScrollBar* bar = verticalScrollBar();
  const bool follows = bar->value() == bar->maximum();
  QTextCursor cursor(document());
  cursor.movePosition(QTextCursor::End);
  cursor.movePosition(QTextCursor::StartOfBlock, QTextCursor::KeepAnchor);
  cursor.insertText(lines.last(std::min<qsizetype>(lines.size(), kMostLines)).join(u'\n'));
  if (follows) bar->setValue(bar->maximum());
}

}  // namespace warpsight
