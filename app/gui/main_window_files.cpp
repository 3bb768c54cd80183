// How MainWindow opens and saves.

#include <QApplication>
#include <QClipboard>
#include <QDragEnterEvent>
#include <QFile>
#include <QFileDialog>
#include <QMessageBox>
#include <QMimeData>
#include <QStatusBar>
#include <QTimer>
#include <algorithm>

#include "app/engine/save.h"
#include "app/gui/main_window.h"
#include "app/gui/notice_bar.h"
#include "app/gui/remembered_layout.h"
#include "app/gui/start_page.h"
#include "base/units.h"
#include "views/common/background_task.h"
#include "views/common/qt_text.h"

namespace warpsight {
namespace {

std::string native_path(const QString& path) {
  return QFile::encodeName(path).toStdString();
}

QStringList local_files(const QMimeData& content) {
  QStringList paths;
  for (const QUrl& url : content.urls()) {
    if (url.isLocalFile()) paths.push_back(url.toLocalFile());
  }
  return paths;
}

bool has_unsaved_marks(const std::vector<OpenRun>& runs) {
  return std::ranges::any_of(runs, [](const OpenRun& run) {
    return run.scene && run.scene->marks().has_unsaved_changes();
  });
}

}  // namespace

// Work waits its turn, so that opening a file never cancels a save.
void MainWindow::start(BackgroundTask::Work work) {
  if (task_->is_running()) return waiting_.push_back(std::move(work));
  task_->start(std::move(work));
  progress_->refresh();
}

void MainWindow::load(std::function<Profile(Progress&)> read, std::vector<std::string> names,
                      View view, QStringList paths, bool reads_all) {
  start([this, read = std::move(read), names = std::move(names), view, paths = std::move(paths),
         reads_all](Progress& progress) -> BackgroundTask::Delivery {
    return [=, this, arrival = prepare_arrival(read(progress), names, progress)] {
      start_page_->remember(paths);
      if (session_.runs().empty() && reads_all && paths.size() == 1 &&
          paths[0].endsWith(".warpsight"))
        document_ = QFileInfo(paths[0]).absoluteFilePath();
      receive(arrival, view);
    };
  });
}

void MainWindow::open_files(const QStringList& paths, View view) {
  open_files(paths, view, reader_of(paths));
}

void MainWindow::open_files(const QStringList& paths, View view, Reader reader) {
  if (paths.isEmpty()) return;
  std::vector<std::string> names;
  for (const QString& path : paths)
    names.push_back(QFileInfo(QDir::cleanPath(path)).fileName().toStdString());
  load(std::move(reader.read), names, view, paths, reader.reads_all);
}

void MainWindow::open_clipboard() {
  if (const QMimeData* content = QApplication::clipboard()->mimeData()) open_data(*content);
}

void MainWindow::open_data(const QMimeData& content) {
  if (const QStringList files = local_files(content); !files.isEmpty()) return open_files(files);
  const std::string name = "paste " + std::to_string(++pastes_);
  load([name, text = content.text().toStdString()](
           Progress& progress) { return open_bytes(name, text, progress); },
       {name}, View::Automatic);
}

void MainWindow::open_sample(View view, const std::string& kind) {
  const auto read = [kind](Progress& progress) {
    Profile sample{.runs_per_input = {1, 1}};
    for (const std::string& name : {kind + "-before.json.gz", kind + "-after.json.gz"}) {
      QFile file(qt(":/samples/" + name));
      if (!file.open(QIODevice::ReadOnly)) throw Error(name + ": it is missing from this build");
      sample.runs.push_back(open_bytes(name, file.readAll().toStdString(), progress).runs[0]);
    }
    return sample;
  };
  load(read, {"before", "after"}, view);
}

void MainWindow::save_to(const QString& path, const std::function<void()>& then) {
  std::vector<std::vector<Mark>> marks;
  marks.reserve(session_.runs().size());
  for (const OpenRun& run : session_.runs())
    marks.push_back(run.scene ? run.scene->marks().all() : std::vector<Mark>());
  const auto closes = std::make_shared<bool>(false);
  closes_after_save_ = closes;
  start([this, path, then, closes, marks, open = session_.runs(),
         runs = session_.stored_runs()](Progress& progress) -> BackgroundTask::Delivery {
    save_runs(runs, native_path(path), progress, marks);
    return [this, path, then, closes, marks, open] {
      for (std::size_t i = 0; i < open.size(); ++i) {
        if (open[i].scene) open[i].scene->marks().note_saved(marks[i]);
      }
      show_whether_saved();
      document_ = path;
      start_page_->remember({path});
      statusBar()->showMessage(
          tr("Saved %1 to %2").arg(qt(format_count(std::ssize(open), "run")), path), 8000);
      closes_after_save_.reset();
      if (then) then();
      if (*closes) QTimer::singleShot(0, this, &QWidget::close);
    };
  });
}

void MainWindow::show_whether_saved() {
  setWindowModified(has_unsaved_marks(session_.runs()));
}

void MainWindow::once_marks_are_safe(const std::vector<OpenRun>& runs,
                                     const std::function<void()>& then) {
  if (!has_unsaved_marks(runs)) return then();
  const auto answer = QMessageBox::question(
      this, tr("Unsaved marks"), tr("Save the runs with your marks as a .warpsight file?"),
      QMessageBox::Save | QMessageBox::Discard | QMessageBox::Cancel, QMessageBox::Save);
  if (answer == QMessageBox::Save) ask_to_save(then);
  if (answer == QMessageBox::Discard) then();
}

void MainWindow::closeEvent(QCloseEvent* event) {
  if (const std::shared_ptr<bool> closes = closes_after_save_.lock()) {
    *closes = true;
    statusBar()->showMessage(tr("The window will close once the file is saved"));
    return event->ignore();
  }
  if (std::exchange(may_close_, false) || !has_unsaved_marks(session_.runs()))
    return save_geometry(*this);
  event->ignore();
  once_marks_are_safe(session_.runs(), [this] {
    may_close_ = true;
    QTimer::singleShot(0, this, &QWidget::close);
  });
}

void MainWindow::ask_to_open() {
  const QStringList recent = StartPage::recent_files();
  open_files(QFileDialog::getOpenFileNames(
      this, tr("Open profiles"), recent.isEmpty() ? QString() : QFileInfo(recent[0]).path()));
}

void MainWindow::ask_to_save(const std::function<void()>& then) {
  if (session_.runs().empty()) return;
  QFileDialog dialog(this, tr("Save all open runs"), {}, tr("Warpsight files (*.warpsight)"));
  dialog.setAcceptMode(QFileDialog::AcceptSave);
  dialog.setDefaultSuffix("warpsight");
  const QString name =
      one_line(session_.runs()[0].analysed->run->label).replace('/', '-').left(100);
  dialog.selectFile(document_.isEmpty() ? name + ".warpsight" : document_);
  if (dialog.exec() == QDialog::Accepted) save_to(dialog.selectedFiles().first(), then);
}

void MainWindow::dragEnterEvent(QDragEnterEvent* event) {
  if (!event->mimeData()->hasUrls() && !event->mimeData()->hasText()) return;
  event->acceptProposedAction();
  const bool are_two = event->mimeData()->urls().size() == 2;
  statusBar()->showMessage(are_two ? tr("Drop to open both and compare them") : tr("Drop to open"),
                           2500);
}

void MainWindow::dropEvent(QDropEvent* event) {
  open_data(*event->mimeData());
  event->setDropAction(Qt::CopyAction);  // A move would let the sender delete the file.
  event->accept();
}

}  // namespace warpsight
