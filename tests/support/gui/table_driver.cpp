#include "tests/support/gui/table_driver.h"

#include <QComboBox>
#include <QLineEdit>
#include <QPlainTextEdit>
#include <QPushButton>
#include <QTest>

#include "views/tables/filter_box.h"
#include "views/tables/op_table_panel.h"

namespace warpsight::test {

void TableDriver::press_tab(const QString& title) {
  for (QPushButton* button : visible<OpTablePanel>()->findChildren<QPushButton*>()) {
    if (!button->isVisible() || button->text() != title) continue;
    QTest::mouseClick(button, Qt::LeftButton);
    return settle();
  }
  throw std::runtime_error("no such tab is showing: " + title.toStdString());
}

void TableDriver::choose(const QString& list, const QString& item) {
  auto* choice = visible<QComboBox>(list);
  const int index = choice->findText(item);
  if (index < 0) throw std::runtime_error("no such item: " + item.toStdString());
  choice->setCurrentIndex(index == 0 ? 1 : index - 1);
  QTest::keyClick(choice, index == 0 ? Qt::Key_Up : Qt::Key_Down);
  settle();
}

void TableDriver::pick(const QStringList& path) {
  press("Table ▾");
  QMenu* menu = visible<TableMenu>();
  for (const QString& title : path) {
    const QList<QAction*> actions = menu->actions();
    const auto action = std::ranges::find(actions, title, &QAction::text);
    if (action == actions.end() || !(*action)->isVisible())
      throw std::runtime_error("no such menu item: " + title.toStdString());
    QMenu* next = (*action)->menu();
    menu->setActiveAction(*action);
    if (next == nullptr) QTest::keyClick(menu, Qt::Key_Return);
    menu = next;
  }
  settle();
}

void TableDriver::double_click(QWidget* widget, QPoint point) {
  QTest::mouseDClick(window.windowHandle(), Qt::LeftButton, {}, widget->mapTo(&window, point));
  settle();
}

void TableDriver::double_click(QTreeView* view, const QModelIndex& cell) {
  double_click(view->viewport(), view->visualRect(cell).center());
}

void TableDriver::filter(const QString& pattern) {
  auto* field = visible<FilterBox>()->findChild<QLineEdit*>();
  field->selectAll();
  QTest::keyClick(field, Qt::Key_Delete);
  QTest::keyClicks(field, pattern);
  settle();
}

void TableDriver::query(const QString& sql) {
  visible<QPlainTextEdit>("sql_editor")->setPlainText(sql);
  press("Run ");
}

std::vector<std::string> TableDriver::headings(const QString& table) {
  std::vector<std::string> keys;
  for (const Heading& heading : visible<TableView>(table)->table().headings())
    keys.push_back(heading.key);
  return keys;
}

std::string TableDriver::code(const QString& name) {
  return visible<QPlainTextEdit>(name)->toPlainText().toStdString();
}

std::string TableDriver::selected() {
  const TimelineState& state = timeline()->state();
  if (!state.selected) return "nothing";
  const Scene& scene = *state.panes[state.selected->pane].scene;
  return std::string(scene.label(state.selected->event)) + "@" +
         std::to_string(scene.timeline().start(state.selected->event) / 1000);
}

}  // namespace warpsight::test
