#include "views/pages/compare/change_table_panel.h"

#include <QButtonGroup>
#include <algorithm>

#include "analysis/compare/wording.h"
#include "analysis/names/short_name.h"
#include "report/tables/change_columns.h"
#include "report/tables/memory_columns.h"
#include "views/common/theme.h"
#include "views/common/widgets.h"
#include "views/tables/filter_box.h"
#include "views/tables/table_view.h"

namespace warpsight {
namespace {

enum Tab { Ops, ByLayer, Kernels, Classes, Host, Memory };

using Rows = std::shared_ptr<const RowChanges>;

std::string full_names(const RowChange& row) {
  if (row.match == Match::Same) return row.name;
  std::string text;
  for (const std::size_t side : kSides) {
    for (const RowChange::Member& member : row.members[side])
      text += (side == kBefore ? "Before: " : "After: ") + *member.name + "\n";
  }
  return text;
}

TableData data_of(const Rows& rows, const std::vector<ColumnOf<RowChange>>& columns) {
  TableData data = table_data(columns, rows);
  data.swatch = [rows](std::size_t row) {
    return event_colour((*rows)[row].kind, (*rows)[row].name);
  };
  data.full_name = [rows](std::size_t row) { return full_names((*rows)[row]); };
  data.bar_keys = {"delta_ns", "step_delta_ns"};
  data.narrow_keys = {"verdict"};
  if (std::ranges::all_of(*rows, [](const RowChange& row) { return row.children.empty(); }))
    return data;
  data.has_children = [rows](std::size_t row) { return !(*rows)[row].children.empty(); };
  data.children = [rows, columns](std::size_t row) {
    return data_of(Rows(rows, &(*rows)[row].children), columns);
  };
  return data;
}

bool accepts(const NameFilter& filter, const RowChange& row) {
  const auto is_accepted = [&](const RowChange::Member& member) {
    return filter.accepts(*member.name) ||
           (*member.name != row.name && filter.accepts(short_name(*member.name, member.kind)));
  };
  return filter.accepts(row.short_name) || std::ranges::any_of(row.members[kBefore], is_accepted) ||
         std::ranges::any_of(row.members[kAfter], is_accepted) ||
         std::ranges::any_of(row.children,
                             [&](const RowChange& child) { return accepts(filter, child); });
}

}  // namespace

ChangeTablePanel::ChangeTablePanel()
    : tabs_(new QButtonGroup(this)), filter_(new FilterBox), view_(new TableView) {
  QWidget* bar = surface("panel");
  controls_ = row_layout(bar, {10, 6, 10, 6}, 6);
  for (const QString& title : {tr("By op"), tr("By layer"), tr("By kernel"), tr("By class"),
                               tr("Host calls"), tr("Peak memory")})
    controls_->addWidget(tab_button(tabs_, title));
  add_items(controls_, {Spacing{6}, {filter_, 1}});
  column_layout(this, {}, 0, {bar, view_});
  setFocusProxy(view_);
  view_->setObjectName("change_table");
  view_->set_empty_text(tr("No row matches."));
  connect(tabs_, &QButtonGroup::idClicked, this, &ChangeTablePanel::refresh);
  connect(filter_, &FilterBox::changed, this, &ChangeTablePanel::refresh);
  connect(view_, &TableView::row_chosen, this, [this](const TableModel::RowRef& place) {
    if (tabs_->checkedId() == Memory) return;
    const RowChange& row = rows_of(tabs_->checkedId())[place.row];
    emit row_chosen(place.child ? &row.children[*place.child] : &row);
  });
}

void ChangeTablePanel::add_control(QWidget* control) {
  controls_->addWidget(control);
}

const RowChanges& ChangeTablePanel::rows_of(int tab) const {
  if (tab == Memory) return comparison_->main_rows();  // For the bars above the table.
  if (tab == ByLayer) return comparison_->layers;
  if (tab == Classes) return comparison_->classes;
  return tab == Ops ? comparison_->ops : tab == Kernels ? comparison_->kernels : comparison_->host;
}

void ChangeTablePanel::show_comparison(std::shared_ptr<const Comparison> comparison) {
  comparison_ = std::move(comparison);
  for (const int tab : {Host, Classes, Kernels, ByLayer, Ops}) {
    tabs_->button(tab)->setVisible(!rows_of(tab).empty());
    if (&rows_of(tab) == &comparison_->main_rows()) tabs_->button(tab)->setChecked(true);
  }
  tabs_->button(Memory)->setVisible(comparison_->memory && !comparison_->memory->lines.empty());
  if (!tabs_->button(Memory)->isHidden() && comparison_->memory->is_of_snapshots)
    tabs_->button(Memory)->setChecked(true);
  tabs_->button(Host)->setText(comparison_->measure == RowMeasure::Median ? tr("Benchmarks")
                                                                          : tr("Host calls"));
  refresh();
  view_->expand(view_->model()->index(0, 0));
}

void ChangeTablePanel::refresh() {
  if (!comparison_) return;
  if (tabs_->checkedId() == Memory) return show_memory();
  const Rows rows(comparison_, &rows_of(tabs_->checkedId()));
  const RowMeasure measure =
      tabs_->checkedId() == Host ? comparison_->host_measure() : comparison_->measure;
  TableData changes =
      data_of(rows, columns_to_show(*rows, measure_title(measure, comparison_->by_step), true));
  changes.show_only([&](std::size_t row) { return accepts(filter_->filter(), (*rows)[row]); });
  view_->show_data(std::move(changes), comparison_->by_step ? "step_delta_ns" : "delta_ns");
  emit rows_changed();
}

void ChangeTablePanel::show_memory() {
  const MemoryChange& change = *comparison_->memory;
  const std::vector<MemoryChange::Row>& rows = change.telling_rows();
  TableData changes = table_data(
      memory_change_columns(change.has_lines() ? "At the peak, by line" : "At the peak, by kind"),
      {comparison_, &rows});
  changes.bar_keys = {"before_bytes", "after_bytes"};
  changes.show_only([&](std::size_t row) { return filter_->filter().accepts(rows[row].name); });
  view_->show_data(std::move(changes), {});
  emit rows_changed();
}

std::vector<const RowChange*> ChangeTablePanel::first_rows(std::size_t most) const {
  // A long list is sorted in the background, and the table still holds the one before.
  if (view_->is_replacing() || tabs_->checkedId() == Memory)
    return warpsight::first_rows(rows_of(tabs_->checkedId()), most);
  std::vector<const RowChange*> rows;
  const TableModel& table = view_->table();
  for (int i = 0; i < table.rowCount() && rows.size() < most; ++i)
    rows.push_back(&rows_of(tabs_->checkedId())[table.row_at(table.index(i, 0)).row]);
  return rows;
}

void ChangeTablePanel::mark(const RowChange* row) {
  for (const int tab : {Ops, Kernels, Host}) {
    const RowChanges& rows = rows_of(tab);
    const auto found = std::ranges::find(rows, row, [](const RowChange& each) { return &each; });
    if (found == rows.end()) continue;
    if (tabs_->checkedId() != tab) {
      tabs_->button(tab)->setChecked(true);
      refresh();
    }
    return view_->mark_row(static_cast<std::size_t>(std::ranges::distance(rows.begin(), found)));
  }
  view_->mark_row(std::nullopt);
}

}  // namespace warpsight
