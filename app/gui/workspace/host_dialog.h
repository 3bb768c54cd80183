#pragma once

#include <QDialog>
#include <cstdint>
#include <optional>

class QComboBox;
class QLabel;
class QLineEdit;
class QTreeWidget;

namespace warpsight {

class BackgroundTask;

// A box for a host's name that offers those used before, and those of ~/.ssh/config.
QComboBox* host_box(const QString& placeholder);
void remember_host(const QString& host);

// Asks for a file or a folder on another machine, whose folders it can list.
class HostDialog : public QDialog {
  Q_OBJECT

 public:
  // With no `host`, it begins where it was last.
  HostDialog(QWidget* parent, const QString& host, const QString& path);

 signals:
  // `input` is HOST:PATH.
  void chosen(const QString& input, std::optional<std::int64_t> step);

 private:
  QString host() const;
  void list();
  void choose();

  QComboBox* host_;
  QLineEdit* path_;
  QLineEdit* step_;
  QTreeWidget* entries_;
  QLabel* state_;
  BackgroundTask* task_;
};

}  // namespace warpsight
