#include "views/tables/table_menu.h"

#include "views/common/widgets.h"
#include "views/tables/table_view.h"

namespace warpsight {

TableSnapshot snapshot_of(const TableView& view) {
  return {[content = view.table().content(), order = view.table().order()] {
    return TableModel::grid_of(content, *order);
  }};
}

TableMenu::TableMenu(QWidget* parent, std::function<TableSnapshot()> snapshot) : QMenu(parent) {
  QList<QAction*> for_op_tables;
  for (const bool to_file : {false, true}) {
    for (const auto& [name, format] :
         {std::pair("Markdown", TableFormat::Markdown), std::pair("CSV", TableFormat::Csv),
          std::pair("PyTorch's text", TableFormat::Torch)}) {
      QAction* action = addAction((to_file ? tr("Export as %1…") : tr("Copy as %1")).arg(name));
      connect(action, &QAction::triggered, this, [this, snapshot, to_file, chosen = format] {
        to_file ? emit export_requested(snapshot(), chosen)
                : emit copy_requested(snapshot(), chosen);
      });
      if (format == TableFormat::Torch) for_op_tables.push_back(action);
    }
    addSeparator();
  }
  connect(this, &QMenu::aboutToShow, this, [for_op_tables, snapshot = std::move(snapshot)] {
    for (QAction* action : for_op_tables) action->setVisible(snapshot().op_table != nullptr);
  });
}

void TableMenu::attach_to(QWidget* view) {
  view->setContextMenuPolicy(Qt::CustomContextMenu);
  connect(view, &QWidget::customContextMenuRequested, this,
          [this, view](QPoint point) { popup(view->mapToGlobal(point)); });
}

QWidget* TableMenu::make_button() {
  QPushButton* opener = button(tr("Table ▾"), [] {});
  opener->setToolTip(tr("Copy, export and columns"));
  connect(opener, &QPushButton::clicked, this,
          [this, opener] { popup(opener->mapToGlobal(opener->rect().bottomLeft())); });
  return opener;
}

}  // namespace warpsight
