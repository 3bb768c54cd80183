#include "app/gui/keys_sheet.h"

#include <QDialog>
#include <QFormLayout>
#include <QMainWindow>
#include <QMenuBar>

#include "views/common/widgets.h"

namespace warpsight {
namespace {

struct Section {
  QString title;
  QList<std::pair<QString, QString>> lines;
};

Section mouse_section() {
  return {QObject::tr("Mouse and trackpad"),
          {{"Ctrl+wheel, pinch", "Zoom at the pointer"},
           {"Shift+drag, Shift+wheel", "Pan; so does dragging the ruler"},
           {"Drag", "Select a range, or move its end"},
           {"Drag in the strip", "Zoom to that part of the run"},
           {"Double-click", "Focus an event or a step"},
           {"Click a track's name", "Expand or collapse it"},
           {"Drag a track's name", "Move it"},
           {"Right-click", "More for an event, track or mark"}}};
}

Section section_of(const QMenu& menu) {
  Section section{menu.title().remove('&')};
  for (const QAction* action : menu.actions()) {
    if (!action->shortcut().isEmpty())
      section.lines.push_back(
          {action->shortcut().toString(QKeySequence::NativeText), action->iconText()});
  }
  return section;
}

}  // namespace

void show_keys_sheet(QMainWindow& window) {
  constexpr qsizetype kMostLines = 32;  // In a column, to fit a screen of 720 pixels.
  QList<Section> sections = {mouse_section()};
  for (const QAction* title : window.menuBar()->actions())
    sections.push_back(section_of(*title->menu()));
  auto* sheet = new QDialog(&window);
  sheet->setAttribute(Qt::WA_DeleteOnClose);
  sheet->setWindowTitle(QObject::tr("Keys"));
  QHBoxLayout* columns = row_layout(sheet, {20, 6, 20, 18}, 36);
  columns->setSizeConstraint(QLayout::SetFixedSize);
  QFormLayout* form = nullptr;
  for (const Section& section : sections) {
    if (section.lines.isEmpty()) continue;
    if (form == nullptr || form->rowCount() + section.lines.size() >= kMostLines) {
      columns->addLayout(form = new QFormLayout);
      form->setHorizontalSpacing(16);
      form->setVerticalSpacing(3);
    }
    form->addRow(new LineLabel(section.title.toUpper(), "section"));
    for (const auto& [keys, effect] : section.lines)
      form->addRow(new LineLabel(keys, "quiet"), new LineLabel(effect));
  }
  sheet->show();
}

}  // namespace warpsight
