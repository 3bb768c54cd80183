#pragma once

#include "tests/support/gui/driver.h"

class QTreeView;

namespace warpsight::test {

// What the tables, the drill-down and the SQL page take besides.
class TableDriver : public Driver {
 public:
  using Driver::Driver;

  // Presses the button of the table on show, where the tool bar may have one of the same name.
  void press_tab(const QString& title);
  void choose(const QString& list, const QString& item);
  // Opens the Table menu and picks an item by its titles.
  void pick(const QStringList& path);
  void double_click(QWidget* widget, QPoint point);
  void double_click(QTreeView* view, const QModelIndex& cell);
  void filter(const QString& pattern);
  void query(const QString& sql);

  std::vector<std::string> headings(const QString& table);
  std::string code(const QString& name);
  // The name and the start in microseconds of the timeline's selection: "gemm@30".
  std::string selected();
};

}  // namespace warpsight::test
