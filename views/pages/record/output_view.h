#pragma once

#include <QPlainTextEdit>
#include <QStringDecoder>
#include <string_view>

namespace warpsight {

// The last lines that a program has printed. A progress bar redraws its line, and colours are
// dropped.
class OutputView : public QPlainTextEdit {
 public:
  OutputView();

  // The bytes may end anywhere, in a character or an escape sequence too.
  void add(std::string_view bytes);
  void restart();

 private:
  enum class State : std::uint8_t { Text, AfterReturn, AfterEscape, InSequence };

  QStringDecoder decoder_{QStringDecoder::Utf8};
  State state_ = State::Text;
  QString line_;  // The last one, which may still change.
};

}  // namespace warpsight
