#include "views/tables/change_table_panel.h"

#include <QButtonGroup>
#include <algorithm>

#include "analysis/compare/rows.h"
#include "views/tables/filter_box.h"
#include "views/tables/table_view.h"
#include "views/theme.h"
#include "views/widgets.h"

namespace warpsight {
namespace {

enum Tab { Ops, Kernels, Host };

using Rows = std::shared_ptr<const std::vector<RowChange>>;

bool belongs_in(int tab, const RowChange& row, RowMeasure measure) {
  const bool has_gpu_time = row.time.before > 0 || row.time.after > 0;
  if (tab == Kernels) return is_gpu_work(row.kind);
  if (is_gpu_work(row.kind) || row.kind == Kind::GpuRange || row.kind == Kind::Sync) return false;
  if (tab == Ops)
    return measure == RowMeasure::GpuSelf && has_gpu_time && row.kind != Kind::Overhead;
  return (row.before && row.before->cpu_total) || (row.after && row.after->cpu_total) ||
         row.time.before || row.time.after;
}

TableData data_of(const Rows& rows, RowMeasure measure) {
  TableData data = table_data(
      pick(change_columns(measure), {"short_name", "reason", "before_ns", "after_ns", "delta_ns",
                                     "ratio", "calls_before", "calls_after"}),
      rows);
  data.swatch = [rows](std::size_t row) {
    return event_colour((*rows)[row].kind, (*rows)[row].name);
  };
  data.full_name = [rows](std::size_t row) { return (*rows)[row].name; };
  data.bar_keys = {"delta_ns"};
  return data;
}

}  // namespace

ChangeTablePanel::ChangeTablePanel()
    : tabs_(new QButtonGroup(this)), filter_(new FilterBox), view_(new TableView) {
  QWidget* bar = surface("panel");
  controls_ = row_layout(bar, {10, 6, 10, 6}, 6);
  for (const QString& title : {tr("GPU time by op"), tr("By kernel"), tr("Host time")}) {
    QPushButton* tab = button(title, [this] { refresh(); });
    tab->setCheckable(true);
    tabs_->addButton(tab, controls_->count());
    controls_->addWidget(tab);
  }
  controls_->addSpacing(6);
  controls_->addWidget(filter_, 1);
  QVBoxLayout* layout = column_layout(this);
  layout->addWidget(bar);
  layout->addWidget(view_);
  view_->setObjectName("change_table");
  view_->set_empty_text(tr("No row matches."));
  connect(filter_, &FilterBox::changed, this, &ChangeTablePanel::refresh);
  connect(view_, &TableView::row_chosen, this, [this](const TableModel::RowRef& place) {
    const RowChange& row = comparison_->rows[place.row];
    emit row_chosen(place.child ? compare_work(row, comparison_->rows)[*place.child] : row);
  });
}

void ChangeTablePanel::add_control(QWidget* control) {
  controls_->insertWidget(controls_->count() - 1, control);
}

void ChangeTablePanel::show_comparison(std::shared_ptr<const Comparison> comparison) {
  comparison_ = std::move(comparison);
  for (const int tab : {Host, Kernels, Ops}) {
    const bool has_rows = std::ranges::any_of(comparison_->rows, [&](const RowChange& row) {
      return belongs_in(tab, row, comparison_->measure);
    });
    tabs_->button(tab)->setVisible(has_rows);
    if (has_rows || tab == Host) tabs_->button(tab)->setChecked(true);
  }
  refresh();
  const QModelIndex largest = view_->model()->index(0, 0);
  view_->setCurrentIndex(largest);
  view_->expand(largest);
}

bool ChangeTablePanel::is_shown(const RowChange& row) const {
  return belongs_in(tabs_->checkedId(), row, comparison_->measure) &&
         (filter_->filter().accepts(row.short_name) || filter_->filter().accepts(row.name));
}

void ChangeTablePanel::refresh() {
  if (!comparison_) return;
  const bool by_host_time =
      tabs_->checkedId() == Host && comparison_->measure == RowMeasure::GpuSelf;
  const RowMeasure measure = by_host_time ? RowMeasure::CpuSelf : comparison_->measure;
  rows_ = Rows(comparison_, &comparison_->rows);
  if (by_host_time)
    rows_ = std::make_shared<const std::vector<RowChange>>(measured_by(*rows_, measure));
  TableData content = data_of(rows_, measure);
  if (tabs_->checkedId() == Ops) {
    content.has_children = [rows = rows_](std::size_t index) {
      const RowChange& row = (*rows)[index];
      return (row.before && !row.before->work.empty()) || (row.after && !row.after->work.empty());
    };
    content.children = [rows = rows_](std::size_t row) {
      return data_of(
          std::make_shared<const std::vector<RowChange>>(compare_work((*rows)[row], *rows)),
          RowMeasure::GpuSelf);
    };
  }
  view_->show_data(std::move(content), "delta_ns",
                   [this](std::size_t row) { return is_shown(comparison_->rows[row]); });
  emit rows_changed();
}

std::vector<RowChange> ChangeTablePanel::first_rows(std::size_t most) const {
  std::vector<RowChange> rows;
  const TableModel& table = view_->table();
  for (int i = 0; i < table.rowCount() && rows.size() < most; ++i)
    rows.push_back((*rows_)[table.row_at(table.index(i, 0)).row]);
  return rows;
}

void ChangeTablePanel::mark(std::string_view name, Kind kind) {
  const std::vector<RowChange>& rows = comparison_->rows;
  const auto row = std::ranges::find_if(rows, [&](const RowChange& each) {
    return each.kind == kind && each.name == row_name(name);
  });
  if (row == rows.end()) return view_->mark_row(std::nullopt);
  for (const int tab : {Ops, Kernels, Host}) {
    if (belongs_in(tabs_->checkedId(), *row, comparison_->measure) ||
        !belongs_in(tab, *row, comparison_->measure))
      continue;
    tabs_->button(tab)->setChecked(true);
    refresh();
  }
  view_->mark_row(static_cast<std::size_t>(row - rows.begin()));
}

}  // namespace warpsight
