#pragma once

#include <QObject>

#include "views/tables/table_menu.h"

namespace warpsight {

class BackgroundTask;
class Session;

// Copies and exports tables in the background.
class TableExport : public QObject {
  Q_OBJECT

 public:
  // Serves every TableMenu that `window` holds by now.
  TableExport(QWidget* window, const Session& session);

  void copy(const TableSnapshot& table, TableFormat format);
  void ask_to_export(const TableSnapshot& table, TableFormat format);

 signals:
  void done(const QString& message);
  void failed(const QString& message);

 private:
  BackgroundTask* new_task();

  QWidget* window_;
  const Session& session_;
};

}  // namespace warpsight
