#pragma once

#include <QWidget>
#include <memory>

#include "analysis/compare/row_detail.h"

class QButtonGroup;
class QVBoxLayout;

namespace warpsight {

// Beside the table of changes: the waterfalls from before to after, or a closer look at one row.
class ChangeDetails : public QWidget {
 public:
  ChangeDetails();

  void show_comparison(std::shared_ptr<const Comparison> comparison);
  // `row` belongs to the comparison, or is null.
  void set_row(const RowChange* row, RowDetail detail);
  void turn_to_row();

 private:
  void refresh();
  void add_waterfalls();
  void add_row();
  void add_launch();

  std::shared_ptr<const Comparison> comparison_;
  const RowChange* row_ = nullptr;
  RowDetail detail_;
  QButtonGroup* tabs_;
  QVBoxLayout* content_ = nullptr;
};

}  // namespace warpsight
