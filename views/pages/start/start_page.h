#pragma once

#include <QStringList>
#include <QWidget>

class QVBoxLayout;

namespace warpsight {

// The empty window: every way to get a profile in.
class StartPage : public QWidget {
  Q_OBJECT

 public:
  StartPage();

  // Those that are gone are left out.
  void list_recent_files(const QStringList& paths);

 signals:
  void open_requested();
  void paste_requested();
  void record_requested();
  void pair_requested();
  void gpu_run_requested();
  void file_requested(const QString& path);

 private:
  QVBoxLayout* recent_;
};

}  // namespace warpsight
