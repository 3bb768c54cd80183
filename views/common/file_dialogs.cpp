#include "views/common/file_dialogs.h"

#include <QApplication>
#include <QFileDialog>

#include "views/common/qt_text.h"

namespace warpsight {

std::string native_path(const QString& path) {
  return QFile::encodeName(path).toStdString();
}

QString file_name_for(std::string_view label) {
  return one_line(label).replace('/', '-').left(100);
}

QWidget* dialog_parent() {
  for (QWidget* window : QApplication::topLevelWidgets()) {
    if (window->inherits("QMainWindow")) return window;
  }
  return nullptr;
}

QString ask_where_to_save(const QString& title, const QString& name, const QStringList& formats) {
  QFileDialog dialog(dialog_parent(), title);
  dialog.setAcceptMode(QFileDialog::AcceptSave);
  dialog.setNameFilters(formats);
  const auto take_ending = [&dialog](const QString& format) {
    dialog.setDefaultSuffix(format.section('.', -1).chopped(1));
  };
  take_ending(formats.first());
  QObject::connect(&dialog, &QFileDialog::filterSelected, &dialog, take_ending);
  dialog.selectFile(name);
  return dialog.exec() == QDialog::Accepted ? dialog.selectedFiles().first() : QString();
}

}  // namespace warpsight
