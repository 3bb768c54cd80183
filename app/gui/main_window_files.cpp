// How MainWindow opens and saves.

#include <QApplication>
#include <QClipboard>
#include <QDragEnterEvent>
#include <QFile>
#include <QFileDialog>
#include <QMimeData>
#include <QStatusBar>

#include "analysis/units.h"
#include "app/gui/main_window.h"
#include "app/gui/notice_bar.h"
#include "app/gui/start_page.h"
#include "app/workflow/save.h"
#include "views/background_task.h"
#include "views/qt_text.h"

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

}  // namespace

// Work waits its turn, so that opening a file never cancels a save.
void MainWindow::start(BackgroundTask::Work work) {
  if (task_->is_running()) return waiting_.push_back(std::move(work));
  task_->start(std::move(work));
  progress_->refresh();
}

void MainWindow::load(std::function<Profile(Progress&)> read, std::vector<std::string> names,
                      View view, QStringList paths) {
  start([this, read = std::move(read), names = std::move(names), view,
         paths = std::move(paths)](Progress& progress) -> BackgroundTask::Delivery {
    return [this, view, paths, arrival = prepare_arrival(read(progress), names, progress)] {
      start_page_->remember(paths);
      receive(arrival, view);
    };
  });
}

void MainWindow::open_files(const QStringList& paths, View view) {
  if (paths.isEmpty()) return;
  std::vector<std::string> inputs;
  std::vector<std::string> names;
  for (const QString& path : paths) {
    inputs.push_back(native_path(path));
    names.push_back(QFileInfo(QDir::cleanPath(path)).fileName().toStdString());
  }
  load([inputs](Progress& progress) { return open_inputs(inputs, progress); }, names, view, paths);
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

void MainWindow::open_sample(View view) {
  const auto read = [](Progress& progress) {
    Profile sample{.runs_per_input = {1, 1}};
    for (const std::string name : {"simulated-before.json.gz", "simulated-after.json.gz"}) {
      QFile file(qt(":/samples/" + name));
      if (!file.open(QIODevice::ReadOnly)) throw Error(name + ": it is missing from this build");
      sample.runs.push_back(open_bytes(name, file.readAll().toStdString(), progress).runs[0]);
    }
    return sample;
  };
  load(read, {"before", "after"}, view);
}

void MainWindow::save_to(const QString& path) {
  start(
      [this, path, runs = session_.stored_runs()](Progress& progress) -> BackgroundTask::Delivery {
        save_runs(runs, native_path(path), progress);
        return [this, path, count = std::ssize(runs)] {
          start_page_->remember({path});
          statusBar()->showMessage(tr("Saved %1 to %2").arg(qt(format_count(count, "run")), path),
                                   8000);
        };
      });
}

void MainWindow::ask_to_open() {
  open_files(QFileDialog::getOpenFileNames(this, tr("Open profiles")));
}

void MainWindow::ask_to_save() {
  if (session_.runs().empty()) return;
  QFileDialog dialog(this, tr("Save all open runs"), {}, tr("Warpsight files (*.warpsight)"));
  dialog.setAcceptMode(QFileDialog::AcceptSave);
  dialog.setDefaultSuffix("warpsight");
  dialog.selectFile(one_line(session_.runs()[0].analysed->run->label).replace('/', '-').left(100) +
                    ".warpsight");
  if (dialog.exec() == QDialog::Accepted) save_to(dialog.selectedFiles().first());
}

void MainWindow::dragEnterEvent(QDragEnterEvent* event) {
  if (event->mimeData()->hasUrls() || event->mimeData()->hasText()) event->acceptProposedAction();
}

void MainWindow::dropEvent(QDropEvent* event) {
  open_data(*event->mimeData());
  event->setDropAction(Qt::CopyAction);  // A move would let the sender delete the file.
  event->accept();
}

}  // namespace warpsight
