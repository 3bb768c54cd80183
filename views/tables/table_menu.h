#pragma once

#include <QMenu>
#include <cstdint>
#include <functional>

#include "analysis/tables/op_table.h"
#include "report/tables/columns.h"

namespace warpsight {

class TableView;

// A table as it stood on show. Its functions may be called later, on any thread.
struct TableSnapshot {
  std::function<Grid()> grid;
  std::function<OpTable()> op_table;  // Null unless its rows are those of an op table.
};

TableSnapshot snapshot_of(const TableView& view);

enum class TableFormat : std::uint8_t { Markdown, Csv, Torch };

// Offers to copy or export a table. The application does the writing.
class TableMenu : public QMenu {
  Q_OBJECT

 public:
  TableMenu(QWidget* parent, std::function<TableSnapshot()> snapshot);

  // Opens on a right click in `view`, with a what-if for the row there if it has a target.
  void attach_to(QWidget* view);
  QWidget* make_button();

 signals:
  void copy_requested(const warpsight::TableSnapshot& table, warpsight::TableFormat format);
  void export_requested(const warpsight::TableSnapshot& table, warpsight::TableFormat format);
  void what_if_requested(const std::string& target, const QString& name);

 private:
  void open_at(QWidget* view, QPoint point);

  QAction* what_if_;
};

}  // namespace warpsight
