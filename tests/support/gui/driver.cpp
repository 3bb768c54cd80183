#include "tests/support/gui/driver.h"

#include <QApplication>
#include <QHeaderView>
#include <QLabel>
#include <QLineEdit>
#include <QMenuBar>
#include <QMessageBox>
#include <QPushButton>
#include <QTest>
#include <QTimer>

#include "tests/support/files.h"
#include "tests/support/traces.h"

namespace warpsight::test {

void answer_dialog(const QString& path) {
  QTimer::singleShot(10, [path] {
    if (QApplication::activeModalWidget() == nullptr) return answer_dialog(path);
    auto* field = QApplication::activeModalWidget()->findChild<QLineEdit*>("fileNameEdit");
    field->setText(path);
    QTimer::singleShot(0, field, [] {  // The dialog asks before it takes a file that exists.
      auto* question = qobject_cast<QMessageBox*>(QApplication::activeModalWidget());
      if (question != nullptr && question->button(QMessageBox::Yes) != nullptr)
        question->button(QMessageBox::Yes)->click();
    });
    QTest::keyClick(field, Qt::Key_Return);
  });
}

Driver::Driver(Renderer renderer) : window(workspace, documents, renderer) {
  window.resize(1400, 850);
  window.show();
  window.activateWindow();
  if (!QTest::qWaitForWindowActive(&window, 60'000))
    throw std::runtime_error("the window did not open");
}

QString Driver::file(const QString& name, const std::string& bytes) const {
  write_file(folder.filePath(name).toStdString(), bytes);
  return folder.filePath(name);
}

void Driver::open(const QStringList& paths, const QString& page) {
  documents.open_files(paths, page);
  settle();
}

void Driver::settle() {
  if (!QTest::qWaitFor([this] { return !window.is_busy(); }, 120'000))
    throw std::runtime_error("the window stays busy");
  for (int pass = 0; pass < 4; ++pass) QApplication::processEvents();
}

std::string Driver::label(const QString& name) {
  return visible<QLabel>(name)->text().toStdString();
}

std::string Driver::all_labels() {
  std::string text;
  for (const QLabel* each : window.findChildren<QLabel*>()) {
    if (each->isVisible()) text += each->text().toStdString() + "\n";
  }
  return text;
}

std::vector<std::string> Driver::column(const QString& table, int index) {
  const TableModel& model = visible<TableView>(table)->table();
  std::vector<std::string> cells(static_cast<std::size_t>(model.rowCount()));
  for (int row = 0; row < model.rowCount(); ++row)
    cells[row] = model.index(row, index).data().toString().toStdString();
  return cells;
}

void Driver::press(const QString& button_text) {
  for (QPushButton* button : window.findChildren<QPushButton*>()) {
    if (!button->isVisible() || !button->text().startsWith(button_text)) continue;
    QTest::mouseClick(button, Qt::LeftButton);
    return settle();
  }
  throw std::runtime_error("no such button is showing: " + button_text.toStdString());
}

void Driver::use_menu(const QString& title) {
  for (const QAction* menu : window.menuBar()->actions()) {
    for (QAction* entry : menu->menu()->actions()) {
      if (!entry->iconText().startsWith(title)) continue;
      entry->trigger();
      return settle();
    }
  }
  throw std::runtime_error("no menu has this entry: " + title.toStdString());
}

void Driver::key(Qt::Key key, Qt::KeyboardModifiers modifiers) {
  QTest::keyClick(window.windowHandle(), key, modifiers);
  settle();
}

void Driver::type(const QString& text) {
  QTest::keyClicks(window.focusWidget(), text);
  settle();
}

void Driver::click_row(const QString& table, int row) {
  auto* view = visible<TableView>(table);
  QTest::mouseClick(view->viewport(), Qt::LeftButton, {},
                    view->visualRect(view->model()->index(row, 0)).center());
  settle();
}

void Driver::click_header(const QString& table, const std::string& key) {
  auto* view = visible<TableView>(table);
  const std::vector<Heading>& headings = view->table().headings();
  const auto section =
      static_cast<int>(std::ranges::find(headings, key, &Heading::key) - headings.begin());
  QTest::mouseClick(view->header()->viewport(), Qt::LeftButton, {},
                    {view->header()->sectionViewportPosition(section) + 25, 8});
  settle();
}

QPoint Driver::point_of(std::string_view event_name, std::size_t pane) {
  const TimelineState& state = timeline()->state();
  return state.rect_of({pane, event_named(state.panes[pane].scene->timeline(), event_name)})
      ->center()
      .toPoint();
}

void Driver::click(QPoint point) {
  QTest::mouseClick(window.windowHandle(), Qt::LeftButton, {}, timeline()->mapTo(&window, point));
  settle();
}

void Driver::drag(QPoint from, QPoint to, Qt::KeyboardModifiers modifiers) {
  QTest::mousePress(window.windowHandle(), Qt::LeftButton, modifiers,
                    timeline()->mapTo(&window, from));
  QTest::mouseMove(window.windowHandle(), timeline()->mapTo(&window, to));
  QTest::mouseRelease(window.windowHandle(), Qt::LeftButton, modifiers,
                      timeline()->mapTo(&window, to));
  settle();
}

void Driver::wheel(QPoint point, int notches, Qt::KeyboardModifiers modifiers) {
  QWheelEvent event(point, timeline()->mapToGlobal(point), {}, {0, 120 * notches}, Qt::NoButton,
                    modifiers, Qt::NoScrollPhase, false);
  QApplication::sendEvent(timeline(), &event);
  settle();
}

}  // namespace warpsight::test
