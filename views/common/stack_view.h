#pragma once

#include <QWidget>
#include <string>
#include <string_view>
#include <vector>

class QVBoxLayout;

namespace warpsight {

// A stack, a frame a line and innermost first. The user's own frames are bold, and each stretch of
// library frames is one line that a click unfolds.
class StackView : public QWidget {
 public:
  StackView();

  void set_frames(const std::vector<std::string>& frames);

 private:
  QVBoxLayout* lines_;
};

// A frame a line, as a tooltip's HTML. Only long stretches of library frames are folded.
QString stack_tooltip(std::string_view stack);

}  // namespace warpsight
