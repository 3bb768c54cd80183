#pragma once

#include <QObject>

#include "report/document/document.h"
#include "views/common/background_task.h"
#include "views/tables/table_menu.h"

namespace warpsight {

class TimelineView;
class Workspace;

// Copies and exports what a page shows. An export never replaces an input, nor a file of another
// kind than its own.
class Exports : public QObject {
 public:
  Exports(QObject* parent, Workspace& workspace);

  // Does what the user chooses in `menu`.
  void serve(const TableMenu* menu);
  void copy(const TableSnapshot& table, TableFormat format);
  // As Markdown. An empty `page` has nothing to copy or save.
  void copy_page(const DocumentSource& page);
  void ask_to_save_page(const DocumentSource& page, const QString& name);
  void copy_picture(const TimelineView& view);
  void ask_to_export(const TableSnapshot& table, TableFormat format);
  void ask_to_export_picture(const TimelineView& view);
  // Asks for a file in one of `formats`, and calls `write` with it in the background.
  void ask_to_write(const QString& title, const QString& name, const QStringList& formats,
                    const std::function<void(const std::string&, Progress&)>& write);

 private:
  void start(BackgroundTask::Work work);

  Workspace& workspace_;
};

}  // namespace warpsight
