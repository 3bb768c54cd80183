#pragma once

#include <QPlainTextEdit>
#include <string_view>

namespace warpsight {

// Plain text in a fixed-width font that can be copied, as tall as it needs to be within a limit.
class CodeBox : public QPlainTextEdit {
 public:
  CodeBox(const char* name, int most_lines);

  void set_code(std::string_view text);

 protected:
  void resizeEvent(QResizeEvent* event) override;

 private:
  void fit_height();

  int most_lines_;
};

QFont code_font();

}  // namespace warpsight
