#include "app/gui/table_export.h"

#include <QApplication>
#include <QClipboard>
#include <QFileDialog>

#include "app/engine/output_kind.h"
#include "app/engine/save.h"
#include "app/gui/session.h"
#include "report/tables/grid_text.h"
#include "report/tables/torch_table.h"
#include "views/common/background_task.h"
#include "views/common/qt_text.h"

namespace warpsight {
namespace {

std::string text_of(const TableSnapshot& table, TableFormat format) {
  if (format == TableFormat::Torch) {
    if (!table.op_table) throw Error("Only a table of ops or kernels has PyTorch's layout.");
    return torch_table(table.op_table());
  }
  const Grid grid = table.grid();
  if (grid.headings.empty()) throw Error("There is no table to copy or export.");
  return format == TableFormat::Csv ? grid_as_csv(grid) : grid_as_markdown(grid);
}

const OutputKind& kind_of(TableFormat format) {
  if (format == TableFormat::Torch) return kTorchTable;
  return format == TableFormat::Csv ? kCsvTable : kMarkdownTable;
}

}  // namespace

TableExport::TableExport(QWidget* window, const Session& session)
    : QObject(window), window_(window), session_(session) {
  for (const TableMenu* menu : window->findChildren<TableMenu*>()) {
    connect(menu, &TableMenu::copy_requested, this, &TableExport::copy);
    connect(menu, &TableMenu::export_requested, this, &TableExport::ask_to_export);
  }
}

// One for each request, so that a copy never cancels an export.
BackgroundTask* TableExport::new_task() {
  auto* task = new BackgroundTask(this);
  connect(task, &BackgroundTask::failed, this, &TableExport::failed);
  connect(task, &BackgroundTask::ended, task, &QObject::deleteLater);
  return task;
}

void TableExport::copy(const TableSnapshot& table, TableFormat format) {
  new_task()->start([this, table, format](Progress& /*progress*/) {
    return [this, text = qt(text_of(table, format))] {
      QApplication::clipboard()->setText(text);
      emit done(tr("Copied the table"));
    };
  });
}

void TableExport::ask_to_export(const TableSnapshot& table, TableFormat format) {
  const QString suffix = format == TableFormat::Csv     ? "csv"
                         : format == TableFormat::Torch ? "txt"
                                                        : "md";
  QFileDialog dialog(window_, tr("Export the table"), {}, "*." + suffix);
  dialog.setAcceptMode(QFileDialog::AcceptSave);
  dialog.setDefaultSuffix(suffix);
  dialog.selectFile("table." + suffix);
  if (dialog.exec() != QDialog::Accepted) return;
  std::vector<std::string> inputs;
  inputs.reserve(session_.runs().size());
  for (const OpenRun& run : session_.runs()) inputs.push_back(run.analysed->run->source);
  new_task()->start(
      [this, table, format, inputs, path = dialog.selectedFiles().first()](Progress& /*progress*/) {
        const std::string file = QFile::encodeName(path).toStdString();
        for (const std::string& input : inputs) refuse_overwriting(input, file);
        save_output(file, kind_of(format), text_of(table, format));
        return [this, path] { emit done(tr("Exported the table to %1").arg(path)); };
      });
}

}  // namespace warpsight
