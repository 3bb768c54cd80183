#pragma once

#include <QMainWindow>

#include "app/gui/workspace/documents.h"
#include "app/gui/workspace/workspace.h"
#include "views/timeline/canvas.h"

namespace warpsight {

class FindBox;
class PageStack;

// Puts the parts of the window together: the menus, the tool bar, the list of runs and the pages.
class MainWindow : public QMainWindow {
  Q_OBJECT

 public:
  MainWindow(Workspace& workspace, Documents& documents, Renderer renderer);

  // Whether any work is under way in the background.
  bool is_busy() const;

 protected:
  void closeEvent(QCloseEvent* event) override;
  void dragEnterEvent(QDragEnterEvent* event) override;
  void dropEvent(QDropEvent* event) override;

 private:
  QWidget* make_tool_bar(const PageStack& pages, FindBox* find_box);
  QWidget* beside_run_list(PageStack* pages);
  void show_whether_saved();

  Workspace& workspace_;
  Documents& documents_;
};

}  // namespace warpsight
