#pragma once

#include <QStringList>
#include <QTimer>
#include <QWidget>
#include <filesystem>
#include <memory>

#include "app/engine/capture.h"
#include "app/engine/record_order.h"
#include "views/common/background_task.h"

class QComboBox;
class QLabel;
class QLineEdit;
class QPushButton;

namespace warpsight {

// Where a recording went, and what it has to say about itself.
QStringList saved_lines(const QString& path, const std::vector<std::string>& remarks);

// Asks a program that is recorded on demand for captures, as `warpsight capture` does.
class CaptureBar : public QWidget {
  Q_OBJECT

 public:
  CaptureBar();

  // Shows the bar for the recorder of `recording`, which keeps `last` of the past.
  void serve(const std::filesystem::path& recording, MaybeNanos last);
  // Starts a capture, or ends the one under way with what it has.
  void press();

 signals:
  void saved(const QString& path);

 private:
  collector::CaptureRequest request() const;
  void show_kind();
  void show_state(const QString& text);

  QComboBox* kind_;
  QLineEdit* amount_;
  QPushButton* button_;
  QLabel* state_;
  BackgroundTask* task_ = new BackgroundTask(this);
  QTimer poll_;
  std::shared_ptr<Progress> capturing_;  // Cancelled to end the capture early.
  std::filesystem::path recording_;
  MaybeNanos last_;
};

}  // namespace warpsight
