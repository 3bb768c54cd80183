#pragma once

#include <QWidget>
#include <map>

#include "app/engine/record_order.h"

class QCheckBox;
class QComboBox;
class QFormLayout;
class QLineEdit;
class QPlainTextEdit;

namespace warpsight {

// The value of a field, if it is not empty. These throw Error, naming `title`.
MaybeNanos time_in_field(const std::string& text, const std::string& title);
std::optional<std::int64_t> count_in_field(const std::string& text, const std::string& title);

// What to run and what to capture. The user's settings keep it from one start to the next.
class RecordForm : public QWidget {
  Q_OBJECT

 public:
  RecordForm();

  // Throws Error, naming the field that is wrong.
  RecordOrder order() const;
  // Empty for this machine.
  std::string host() const;
  void remember() const;

 signals:
  void submitted();

 private:
  void add_parts(QFormLayout* form);
  void add_schedule(QFormLayout* form);
  QLineEdit* line(const QString& key, const QString& example);
  QLayout* line_with_chooser(const QString& key, const QString& example, bool is_folder);
  QCheckBox* box(const QString& key, const QString& title, bool is_on);
  std::string text_of(const QString& key) const;
  void show_place();
  collector::Capture capture() const;

  std::map<QString, QLineEdit*> lines_;
  std::map<QString, QCheckBox*> boxes_;
  QComboBox* host_;
  QPlainTextEdit* environment_;
  QComboBox* when_;
};

}  // namespace warpsight
