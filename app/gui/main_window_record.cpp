// How MainWindow shows the Record page, and opens what it records.

#include <QAbstractButton>
#include <QFileInfo>
#include <QMenuBar>
#include <QStackedWidget>
#include <algorithm>

#include "app/gui/add_action.h"
#include "app/gui/compare_controller.h"
#include "app/gui/head_start.h"
#include "app/gui/main_window.h"
#include "app/gui/record_page.h"
#include "app/gui/start_page.h"
#include "views/common/background_task.h"

namespace warpsight {

void MainWindow::make_record_menu() {
  QMenu* menu = menuBar()->addMenu(tr("&Record"));
  add_action(menu, tr("Record a program…"), "Ctrl+R", [this] { show_record_page(); });
  add_action(menu, tr("Record again and compare"), "Ctrl+Shift+R", [this] {
    show_record_page();
    record_page_->record_and_compare();
  });
  add_action(menu, tr("Stop the program"), "", [this] {
    if (record_page_ != nullptr) record_page_->stop();
  });
}

void MainWindow::show_record_page() {
  // Made when it is first wanted, so that it does not delay the first picture of a trace.
  if (record_page_ == nullptr) {
    pages_->addWidget(record_page_ = new RecordPage);
    connect(record_page_, &RecordPage::open_wanted, this, &MainWindow::open_recording);
  }
  pages_->setCurrentWidget(record_page_);
  record_button_->setChecked(true);
  record_page_->focus_form();
  describe_runs({});
}

void MainWindow::open_recording(const QString& path, const QString& before) {
  const bool reuses_last = !before.isEmpty() && before == last_recording_.first;
  const QStringList paths =
      before.isEmpty() || reuses_last ? QStringList{path} : QStringList{before, path};
  start([this, paths, reuses_last](Progress& progress) -> BackgroundTask::Delivery {
    std::vector<std::string> names;
    names.reserve(static_cast<std::size_t>(paths.size()));
    for (const QString& each : paths) names.push_back(QFileInfo(each).fileName().toStdString());
    return [this, paths, reuses_last,
            arrival = prepare_arrival(reader_of(paths).read(progress), names, progress)] {
      start_page_->remember(paths);
      receive(arrival, paths.size() == 2 ? View::Compare : View::Overview);
      if (reuses_last) {
        comparer_->choose(last_recording_.second, arrival.by_input[0]);
        show_compare();
      }
      last_recording_ = {paths.last(), arrival.by_input.back()};
    };
  });
}

}  // namespace warpsight
