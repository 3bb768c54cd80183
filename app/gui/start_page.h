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

  // Puts files at the head of the recent ones, which are kept in the user's settings.
  void remember(const QStringList& paths);
  void forget();
  // The latest first. Some may be gone.
  static QStringList recent_files();

 signals:
  void open_requested();
  void paste_requested();
  void record_requested();
  void sample_requested(const std::string& kind);
  void file_requested(const QString& path);

 private:
  QVBoxLayout* recent_;
};

}  // namespace warpsight
