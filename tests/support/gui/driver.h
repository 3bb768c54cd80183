#pragma once

#include <QStringList>
#include <QTemporaryDir>
#include <string>

#include "app/gui/main_window.h"
#include "views/tables/table_view.h"
#include "views/timeline/timeline_view.h"

namespace warpsight::test {

// Types a path into the next file dialog and presses Enter.
void answer_dialog(const QString& path);

// Works the real window as a user does: through what is on the screen, the mouse and the keys.
class Driver {
 public:
  explicit Driver(Renderer renderer = Renderer::Raster);

  // Writes a file in a temporary folder and returns its path.
  QString file(const QString& name, const std::string& bytes) const;
  void open(const QStringList& paths, const QString& page = "timeline");
  // Waits for background work, and for the layout.
  void settle();

  // The one of its type and name that is showing.
  template <class Widget>
  Widget* visible(const QString& name = {}) {
    for (Widget* widget : window.findChildren<Widget*>()) {
      if (widget->isVisible() && (name.isEmpty() || widget->objectName() == name)) return widget;
    }
    throw std::runtime_error("no such widget is showing: " + name.toStdString());
  }
  TimelineView* timeline() { return visible<TimelineView>(); }
  std::string label(const QString& name);
  // The text of every label that is showing, a line each.
  std::string all_labels();
  // The cells of a column, top to bottom.
  std::vector<std::string> column(const QString& table, int index = 0);

  void press(const QString& button_text);
  // The entry of the menu bar whose title begins so.
  void use_menu(const QString& title);
  void key(Qt::Key key, Qt::KeyboardModifiers modifiers = {});
  void type(const QString& text);
  void click_row(const QString& table, int row);
  void click_header(const QString& table, const std::string& key);
  // The middle of the first event of this name, on the timeline.
  QPoint point_of(std::string_view event_name, std::size_t pane = 0);
  void click(QPoint point);
  void drag(QPoint from, QPoint to, Qt::KeyboardModifiers modifiers = {});
  void wheel(QPoint point, int notches, Qt::KeyboardModifiers modifiers);

  Session& session() { return workspace.session(); }

  QTemporaryDir folder;
  Workspace workspace;
  Documents documents{workspace};
  MainWindow window;
};

}  // namespace warpsight::test
