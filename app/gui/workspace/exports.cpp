#include "app/gui/workspace/exports.h"

#include <QApplication>
#include <QClipboard>

#include "app/engine/output_kind.h"
#include "app/engine/report_files.h"
#include "app/engine/save.h"
#include "app/gui/workspace/workspace.h"
#include "report/tables/grid_text.h"
#include "report/tables/torch_table.h"
#include "views/common/file_dialogs.h"
#include "views/common/qt_text.h"
#include "views/timeline/picture.h"
#include "views/timeline/timeline_view.h"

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

Exports::Exports(QObject* parent, Workspace& workspace) : QObject(parent), workspace_(workspace) {}

void Exports::serve(const TableMenu* menu) {
  connect(menu, &TableMenu::copy_requested, this, &Exports::copy);
  connect(menu, &TableMenu::export_requested, this, &Exports::ask_to_export);
}

// A task for each request, so that a copy never cancels an export.
void Exports::start(BackgroundTask::Work work) {
  auto* task = new BackgroundTask(this);
  connect(task, &BackgroundTask::failed, &workspace_, &Workspace::failed);
  connect(task, &BackgroundTask::ended, task, &QObject::deleteLater);
  task->start(std::move(work));
}

void Exports::copy(const TableSnapshot& table, TableFormat format) {
  start([this, table, format](Progress& /*progress*/) {
    return [this, text = qt(text_of(table, format))] {
      QApplication::clipboard()->setText(text);
      emit workspace_.said(tr("Copied the table"));
    };
  });
}

void Exports::copy_page(const DocumentSource& page) {
  if (!page) return;
  start([this, page](Progress& /*progress*/) {
    return [this, text = qt(printed(page({OutputFormat::Markdown})))] {
      QApplication::clipboard()->setText(text);
      emit workspace_.said(tr("Copied the page"));
    };
  });
}

void Exports::ask_to_save_page(const DocumentSource& page, const QString& name) {
  if (!page) return;
  ask_to_write(
      tr("Save this page"), name,
      {tr("Web page with charts (*.html)"), tr("Picture (*.png)"), tr("Markdown (*.md)")},
      [page](const std::string& file, Progress& /*progress*/) { save_document(file, page); });
}

void Exports::copy_picture(const TimelineView& view) {
  QApplication::clipboard()->setImage(image_of(view.state()));
  emit workspace_.said(tr("Copied a picture of the timeline"));
}

void Exports::ask_to_write(const QString& title, const QString& name, const QStringList& formats,
                           const std::function<void(const std::string&, Progress&)>& write) {
  const QString path = ask_where_to_save(title, name, formats);
  if (path.isEmpty()) return;
  start([this, path, write, inputs = workspace_.session().runs()](Progress& progress) {
    refuse_overwriting(inputs, native_path(path));
    write(native_path(path), progress);
    return [this, path] { emit workspace_.said(tr("Wrote %1").arg(path)); };
  });
}

void Exports::ask_to_export(const TableSnapshot& table, TableFormat format) {
  ask_to_write(tr("Export the table"), "table",
               {format == TableFormat::Csv     ? tr("CSV (*.csv)")
                : format == TableFormat::Torch ? tr("PyTorch's text (*.txt)")
                                               : tr("Markdown (*.md)")},
               [table, format](const std::string& file, Progress& /*progress*/) {
                 save_output(file, kind_of(format), text_of(table, format));
               });
}

// Not in the background, since it paints the view as it is.
void Exports::ask_to_export_picture(const TimelineView& view) {
  const QString path = ask_where_to_save(tr("Export the timeline"), "timeline",
                                         {tr("PNG picture (*.png)"), tr("SVG drawing (*.svg)")});
  if (path.isEmpty()) return;
  try {
    refuse_replacing_another_kind(
        native_path(path), path.endsWith(".svg", Qt::CaseInsensitive) ? kSvgPicture : kPngPicture);
    save_picture(view.state(), path);
    emit workspace_.said(tr("Wrote %1").arg(path));
  } catch (const Error& error) {
    emit workspace_.failed(qt(error.what()));
  }
}

}  // namespace warpsight
