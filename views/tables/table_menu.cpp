#include "views/tables/table_menu.h"

#include "views/common/widgets.h"
#include "views/tables/table_view.h"

namespace warpsight {

TableSnapshot snapshot_of(const TableView& view) {
  return {[content = view.table().content(), order = view.table().order()] {
    return TableModel::grid_of(content, *order);
  }};
}

TableMenu::TableMenu(QWidget* parent, std::function<TableSnapshot()> snapshot)
    : QMenu(parent), what_if_(addAction(tr("What if it were faster…"))) {
  what_if_->setVisible(false);
  addSeparator();
  connect(what_if_, &QAction::triggered, this, [this] {
    const QStringList row = what_if_->data().toStringList();
    emit what_if_requested(row[0].toStdString(), row[1]);
  });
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
          [this, view](QPoint point) { open_at(view, point); });
}

void TableMenu::open_at(QWidget* view, QPoint point) {
  const auto* rows = view->inherits("QAbstractItemView")
                         ? qobject_cast<QAbstractItemView*>(view)
                         : view->findChild<QAbstractItemView*>("call_tree");
  // A view with rows gives the point in its viewport.
  const QPoint global = (rows == view ? rows->viewport() : view)->mapToGlobal(point);
  const QModelIndex row =
      rows == nullptr ? QModelIndex()
                      : rows->indexAt(rows->viewport()->mapFromGlobal(global)).siblingAtColumn(0);
  const QString target = row.data(TableModel::TargetRole).toString();
  what_if_->setData(QStringList{target, row.data().toString()});
  what_if_->setVisible(!target.isEmpty());
  popup(global);
}

QWidget* TableMenu::make_button() {
  QPushButton* opener = button(tr("Table ▾"), [] {});
  opener->setToolTip(tr("Copy, export and columns"));
  connect(opener, &QPushButton::clicked, this, [this, opener] {
    what_if_->setVisible(false);
    popup(opener->mapToGlobal(opener->rect().bottomLeft()));
  });
  return opener;
}

}  // namespace warpsight
