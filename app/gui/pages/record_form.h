#pragma once

#include <QWidget>
#include <map>

#include "app/engine/record.h"

class QCheckBox;
class QLineEdit;
class QPlainTextEdit;

namespace warpsight {

// What to run and what to capture. The user's settings keep it from one start to the next.
class RecordForm : public QWidget {
  Q_OBJECT

 public:
  RecordForm();

  // With a new name for the output. Throws Error, naming the field that is wrong.
  RecordRequest request() const;
  void remember() const;

 signals:
  void submitted();

 private:
  QLineEdit* line(const QString& key, const QString& example);
  QLayout* line_with_chooser(const QString& key, const QString& example, bool is_folder);
  QCheckBox* box(const QString& key, const QString& title, bool is_on);
  std::string text_of(const QString& key) const;
  MaybeNanos time_of(const QString& key, const std::string& title) const;
  std::filesystem::path folder_of(const QString& key) const;
  collector::Capture capture() const;

  std::map<QString, QLineEdit*> lines_;
  std::map<QString, QCheckBox*> boxes_;
  QPlainTextEdit* environment_;
};

}  // namespace warpsight
