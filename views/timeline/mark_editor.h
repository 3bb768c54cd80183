#pragma once

#include "views/timeline/selection.h"

class QLineEdit;

namespace warpsight {

// Adds, visits, edits and removes the marks on a timeline.
class MarkEditor : public QObject {
  Q_OBJECT

 public:
  MarkEditor(TimelineState& state, Viewport& viewport, Selection& selection, QWidget* view);

  // Takes the marks from the panes' scenes. The rows must then be restacked.
  void read();
  // Marks the range, or else the selected event, or else the moment at the pointer.
  void add();
  // Makes a mark the current one, and selects its time.
  void choose(const PaneMark& placed);
  void go_to_next(int direction);

  // The current mark is the last to be added, clicked or gone to.
  void set_current(std::optional<PaneMark> placed) { current_ = std::move(placed); }
  void edit();
  void remove();
  void end_note(bool keep);

 signals:
  void changed();

 protected:
  bool eventFilter(QObject* watched, QEvent* event) override;

 private:
  TimelineState& state_;
  Viewport& viewport_;
  Selection& selection_;
  QLineEdit* note_field_;
  std::optional<PaneMark> current_;
  bool edits_note_ = false;
};

}  // namespace warpsight
