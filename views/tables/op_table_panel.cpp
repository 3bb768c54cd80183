#include "views/tables/op_table_panel.h"

#include <QButtonGroup>
#include <algorithm>
#include <array>

#include "analysis/tables/op_columns.h"
#include "analysis/tables/reading_grids.h"
#include "analysis/units.h"
#include "views/background_task.h"
#include "views/qt_text.h"
#include "views/tables/filter_box.h"
#include "views/tables/table_view.h"
#include "views/theme.h"
#include "views/widgets.h"

namespace warpsight {
namespace {

using Tab = OpTablePanel::Tab;

constexpr std::array kTabTitles = {"Ops",    "Kernels", "Copies",       "CUDA calls",
                                   "Python", "All",     "Measurements", "Metrics"};

Tab tab_of(Kind kind) {
  if (kind == Kind::Op || kind == Kind::Range) return Tab::Ops;
  if (kind == Kind::Kernel) return Tab::Kernels;
  if (kind == Kind::Memcpy || kind == Kind::Memset) return Tab::Copies;
  return kind == Kind::Api ? Tab::Calls : kind == Kind::Python ? Tab::Python : Tab::All;
}

std::vector<std::string> keys_for(Tab tab) {
  if (tab == Tab::Kernels || tab == Tab::Copies) {
    return {"short_name", "group",  "launched_by", "gpu_self_ns", "gpu_share",
            "calls",      "min_ns", "median_ns",   "max_ns"};
  }
  if (tab == Tab::Calls || tab == Tab::Python) {
    return {"short_name", "group",  "cpu_self_ns", "cpu_share", "cpu_total_ns",
            "calls",      "min_ns", "median_ns",   "max_ns"};
  }
  return {"short_name",
          "group",
          tab == Tab::All ? "kind" : "",
          "gpu_self_ns",
          "gpu_share",
          "gpu_total_ns",
          "cpu_self_ns",
          "cpu_total_ns",
          "calls",
          "median_ns",
          "max_ns",
          "cpu_memory_self_bytes",
          "gpu_memory_self_bytes",
          "flops",
          "shapes",
          "stack"};
}

bool has_rows(const AnalysedRun& run, Tab tab) {
  if (tab == Tab::Measurements) return !run.run->measurements.empty();
  if (tab == Tab::Metrics) return !run.run->metrics.empty();
  return std::ranges::any_of(run.table.rows, [tab](const OpRow& row) {
    return tab == Tab::All || tab_of(row.kind) == tab;
  });
}

}  // namespace

OpTablePanel::OpTablePanel()
    : tabs_(new QButtonGroup(this)),
      group_by_(new Choice),
      range_chip_(button({}, [this] { emit range_dismissed(); })),
      filter_(new FilterBox),
      view_(new TableView),
      task_(new BackgroundTask(this)) {
  QWidget* bar = surface("panel");
  QHBoxLayout* controls = row_layout(bar, {10, 6, 10, 6}, 6);
  for (const char* title : kTabTitles) {
    QPushButton* tab = button(title, [this] { refresh(); });
    tab->setCheckable(true);
    tabs_->addButton(tab, static_cast<int>(tabs_->buttons().size()));
    controls->addWidget(tab);
  }
  group_by_->setObjectName("group_by");
  group_by_->addItems({tr("By name"), tr("By input shape"), tr("By stack"), tr("By launching op"),
                       tr("By stream")});  // As in GroupBy.
  connect(group_by_, &QComboBox::activated, this, [this] { recompute(); });
  range_chip_->setToolTip(tr(
      "The table holds the events that start in the selected range. Click to see the whole run."));
  controls->addSpacing(6);
  controls->addWidget(group_by_);
  controls->addWidget(range_chip_);
  controls->addWidget(filter_, 1);
  QVBoxLayout* layout = column_layout(this);
  layout->addWidget(bar);
  layout->addWidget(view_);
  view_->setObjectName("op_table");
  connect(filter_, &FilterBox::changed, this, &OpTablePanel::refresh);
  connect(task_, &BackgroundTask::failed, this, [this](const QString& message) {
    view_->set_empty_text(message);
    view_->show_data({}, {});
  });
  connect(view_, &TableView::row_chosen, this, [this](const TableModel::RowRef& place) {
    if (tab() <= Tab::All) emit row_chosen(table_->rows[place.row]);
  });
}

OpTablePanel::Tab OpTablePanel::tab() const {
  return static_cast<Tab>(std::max(0, tabs_->checkedId()));
}

void OpTablePanel::show_run(AnalysedRunPtr run) {
  run_ = std::move(run);
  range_.reset();
  group_by_->setCurrentIndex(0);
  if (!run_) {
    task_->cancel();
    table_.reset();
    return view_->show_data({}, {});
  }
  group_by_->setVisible(run_->run->timeline.has_value());
  std::optional<Tab> first;
  for (QAbstractButton* each : tabs_->buttons()) {
    const auto id = static_cast<Tab>(tabs_->id(each));
    each->setVisible(has_rows(*run_, id));
    if (!first && has_rows(*run_, id)) first = id;
  }
  if (tabs_->checkedId() < 0 || !has_rows(*run_, tab()))
    tabs_->button(first.value_or(Tab::All))->setChecked(true);
  recompute();
}

void OpTablePanel::set_range(std::optional<Interval> range) {
  range_ = range;
  recompute();
}

void OpTablePanel::show_tab(Tab tab) {
  if (!run_ || !has_rows(*run_, tab)) return;
  tabs_->button(tab)->setChecked(true);
  refresh();
}

void OpTablePanel::recompute() {
  range_chip_->setVisible(range_.has_value());
  if (range_) range_chip_->setText(tr("Range: %1  ×").arg(qt(format_duration(range_->length()))));
  const auto group_by = static_cast<GroupBy>(group_by_->currentIndex());
  if (!range_ && group_by == GroupBy::Name) {
    task_->cancel();
    table_ = {run_, &run_->table};
    return refresh();
  }
  task_->start([this, run = run_, range = range_,
                group_by](Progress& progress) -> BackgroundTask::Delivery {
    const RunPtr part =
        range ? std::make_shared<const Run>(restrict_to(*run->run, {range->begin, range->end}))
              : run->run;
    auto table = std::make_shared<const OpTable>(op_table(*part, group_by, progress.stop_token()));
    return [this, table] {
      table_ = table;
      refresh();
    };
  });
}

void OpTablePanel::refresh() {
  if (!run_) return;
  view_->set_empty_text(range_ ? tr("No row of this range matches.") : tr("No row matches."));
  if (tab() > Tab::All) {
    TableData content = table_data(tab() == Tab::Measurements ? measurement_grid(*run_->run)
                                                              : short_metric_grid(*run_->run));
    content.bar_keys = {"median_ns"};
    const auto matches = [this, cell = content.cell,
                          columns = content.headings.size()](std::size_t row) {
      for (std::size_t column = 0; column < columns; ++column) {
        if (filter_->filter().accepts(format_cell(cell(row, column), Unit::Text))) return true;
      }
      return false;
    };
    return view_->show_data(std::move(content), {}, matches);
  }
  const std::shared_ptr<const std::vector<OpRow>> rows(table_, &table_->rows);
  const auto in_tab = [tab = tab()](const OpRow& row) {
    return tab == Tab::All || tab_of(row.kind) == tab;
  };
  std::vector<ColumnOf<OpRow>> columns = pick(op_columns(*table_), keys_for(tab()));
  std::erase_if(columns, [&](const ColumnOf<OpRow>& column) {
    const auto is_known = [&](const OpRow& row) {
      return in_tab(row) && column.value(row) != Cell();
    };
    return column.heading.key != "short_name" && std::ranges::none_of(*rows, is_known);
  });
  for (ColumnOf<OpRow>& column : columns) {
    // Beside GPU columns, these would be taken for GPU times.
    const bool is_per_call = column.heading.key == "median_ns" || column.heading.key == "max_ns";
    if (is_per_call && tab() == Tab::Ops) column.heading.title += " CPU";
  }
  TableData content = table_data(std::move(columns), rows);
  content.swatch = [rows](std::size_t row) {
    return event_colour((*rows)[row].kind, (*rows)[row].name);
  };
  content.full_name = [rows](std::size_t row) { return (*rows)[row].name; };
  content.bar_keys = {"gpu_self_ns", "cpu_self_ns"};
  const auto first_time = std::ranges::find(content.headings, Unit::Duration, &Heading::unit);
  const std::string sort_key = first_time == content.headings.end() ? "" : first_time->key;
  const RowChoice choice{{}, filter_->filter()};
  view_->show_data(std::move(content), sort_key, [&](std::size_t row) {
    return in_tab((*rows)[row]) && choice.accepts((*rows)[row]);
  });
}

void OpTablePanel::mark(std::string_view name, Kind kind) {
  if (tab() != Tab::All && tab() != tab_of(kind)) show_tab(tab_of(kind));
  const auto row = std::ranges::find_if(table_->rows, [&](const OpRow& each) {
    return each.kind == kind && each.name == row_name(name);
  });
  view_->mark_row(static_cast<std::size_t>(row - table_->rows.begin()));
}

void OpTablePanel::clear_mark() {
  view_->mark_row(std::nullopt);
}

Grid OpTablePanel::shown_grid() const {
  return view_->table().shown_grid();
}

}  // namespace warpsight
