#include "app/gui/main_window.h"

#include <QDragEnterEvent>
#include <QMenuBar>
#include <QMimeData>
#include <QSplitter>
#include <algorithm>

#include "app/gui/menus.h"
#include "app/gui/notice_bar.h"
#include "app/gui/notices.h"
#include "app/gui/page_stack.h"
#include "app/gui/remembered_layout.h"
#include "app/gui/run_list.h"
#include "app/gui/workspace/exports.h"
#include "views/common/widgets.h"
#include "views/timeline/find_box.h"
#include "views/timeline/timeline_view.h"

namespace warpsight {

MainWindow::MainWindow(Workspace& workspace, Documents& documents, Renderer renderer)
    : workspace_(workspace), documents_(documents) {
  auto* exports = new Exports(this, workspace);
  auto* pages = new PageStack({workspace, documents, *exports, renderer});
  auto* find_box = new FindBox;
  Banner* banner = (new Notices(*this, workspace, *pages))->banner();
  setCentralWidget(
      column_of({make_tool_bar(*pages, find_box), banner, {beside_run_list(pages), 1}}));
  add_menus({*this, workspace, documents, *exports, *pages, *find_box, *banner});
  setAcceptDrops(true);
  setWindowIcon(QIcon(":/warpsight.png"));
  remember_dividers(*this);

  const auto ask_what_if = [this](const RunPtr& run, const std::string& target,
                                  const QString& name) {
    workspace_.ask_what_if({run ? run : workspace_.current(), {.speed_ups = {{target, 2}}}, name});
  };
  for (const TableMenu* menu : findChildren<TableMenu*>()) {
    exports->serve(menu);
    connect(menu, &TableMenu::what_if_requested, this,
            [=](const std::string& target, const QString& name) {
              ask_what_if(nullptr, target, name);
            });
  }
  for (TimelineView* view : findChildren<TimelineView*>()) {
    if (view->objectName() == "sketch") continue;  // Most of its events are not there to find.
    find_box->serve(view);
    connect(view, &TimelineView::what_if_requested, this, ask_what_if);
    connect(view, &TimelineView::marks_changed, this, &MainWindow::show_whether_saved);
  }
  connect(pages, &PageStack::changed, this, &MainWindow::show_whether_saved);
  connect(&documents, &Documents::saved, this, &MainWindow::show_whether_saved);
  connect(&documents, &Documents::quit_wanted, this, &QWidget::close, Qt::QueuedConnection);
  pages->show_page({});
}

QWidget* MainWindow::make_tool_bar(const PageStack& pages, FindBox* find_box) {
  QWidget* bar = surface("panel");
  QPushButton* open = button(tr("Open"), [this] { documents_.ask_to_open(); });
  QPushButton* paste = button(tr("Paste"), [this] { documents_.open_clipboard(); });
  QPushButton* save = button(tr("Save"), [this] { documents_.ask_to_save(); });
  connect(&pages, &PageStack::changed, save,
          [this, save] { save->setEnabled(workspace_.current() != nullptr); });
  QHBoxLayout* layout = row_layout(bar, {10, 4, 10, 7}, 4, {open, paste, save, Spacing{16}});
  for (const PageStack::Entry& page : pages.pages()) layout->addWidget(page.button);
  add_items(layout, {kStretch, new ProgressStrip(documents_.task()), find_box});
  return bar;
}

QWidget* MainWindow::beside_run_list(PageStack* pages) {
  auto* list = new RunList(workspace_);
  connect(pages, &PageStack::changed, list, [this, pages, list] {
    list->setVisible(pages->shows_one_run() && workspace_.session().runs().size() > 1);
  });
  QSplitter* both = splitter_of(Qt::Horizontal, list, pages, {290, 1000});
  both->setStretchFactor(1, 1);
  return both;
}

bool MainWindow::is_busy() const {
  const auto has_work = [](const QObject* part) {
    return std::ranges::any_of(part->findChildren<BackgroundTask*>(), &BackgroundTask::is_running);
  };
  return has_work(this) || has_work(&workspace_) || has_work(&documents_);
}

void MainWindow::show_whether_saved() {
  setWindowModified(documents_.has_unsaved_marks(workspace_.session().runs()));
}

void MainWindow::closeEvent(QCloseEvent* event) {
  documents_.may_quit() ? save_geometry(*this) : event->ignore();
}

void MainWindow::dragEnterEvent(QDragEnterEvent* event) {
  if (!event->mimeData()->hasUrls() && !event->mimeData()->hasText()) return;
  event->acceptProposedAction();
  const bool are_two = event->mimeData()->urls().size() == 2;
  emit workspace_.said(are_two ? tr("Drop to open both and compare them") : tr("Drop to open"));
}

void MainWindow::dropEvent(QDropEvent* event) {
  documents_.open_data(*event->mimeData());
  event->setDropAction(Qt::CopyAction);  // A move would let the sender delete the file.
  event->accept();
}

}  // namespace warpsight
