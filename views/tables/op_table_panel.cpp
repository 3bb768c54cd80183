#include "views/tables/op_table_panel.h"

#include <QButtonGroup>
#include <QSettings>
#include <algorithm>

#include "analysis/tables/row_events.h"
#include "base/units.h"
#include "report/tables/op_columns.h"
#include "views/common/large_work.h"
#include "views/common/qt_text.h"
#include "views/common/widgets.h"
#include "views/tables/call_tree_panel.h"
#include "views/tables/filter_box.h"
#include "views/tables/table_view.h"

namespace warpsight {
namespace {

constexpr std::size_t kMostSteps = 2000;

QString columns_setting(TableTabs::Tab tab) {
  return QString("columns/") + tab_title(tab);
}

bool is_small(const AnalysedRun& run) {
  return static_cast<std::size_t>(run.totals.events) <= kFewEvents &&
         run.table.rows.size() + run.run->metrics.size() <= kFewRows;
}

QString why_no_groups(GroupBy group_by) {
  if (group_by == GroupBy::Shape) return QObject::tr("no shapes: use record_shapes=True");
  if (group_by == GroupBy::Stack) return QObject::tr("no stacks: use with_stack=True");
  return group_by == GroupBy::Op ? QObject::tr("no op launches work") : QObject::tr("no streams");
}

}  // namespace

OpTablePanel::OpTablePanel()
    : tabs_(new QButtonGroup(this)),
      group_by_(new Choice),
      step_(new Choice),
      range_chip_(button({}, [this] { emit range_dismissed(); })),
      filter_(new FilterBox),
      view_(named("op_table", new TableView)),
      tree_(new CallTreePanel),
      menu_(new TableMenu(this, [this] { return snapshot(); })),
      task_(new BackgroundTask(this)),
      events_task_(new BackgroundTask(this)) {
  column_layout(this, {}, 0, {make_bar(), {view_, 1}, {tree_, 1}});
  tree_->hide();
  menu_->attach_to(view_);
  menu_->attach_to(tree_);
  QMenu* columns = menu_->addMenu(tr("Columns"));
  connect(menu_, &QMenu::aboutToShow, this, [this, columns] { fill_column_menu(columns); });
  connect(filter_, &FilterBox::changed, this, &OpTablePanel::refresh);
  connect(task_, &BackgroundTask::failed, this, [this](const QString& message) {
    view_->set_empty_text(message);
    view_->show_data({}, {});
  });
  connect(tree_, &CallTreePanel::events_chosen, this, &OpTablePanel::events_chosen);
  connect(tree_, &CallTreePanel::kernel_activated, this, &OpTablePanel::kernel_activated);
  connect(view_, &TableView::row_chosen, this, [this](const TableModel::RowRef& place) {
    mark_.reset();
    if (tab() <= All) find_events({table_, &table_->rows[place.row]}, place.child, spec_);
  });
  connect(view_, &TableView::activated, this, [this](const QModelIndex& index) {
    if (tab() > All || view_->is_replacing()) return;
    const TableModel::RowRef place = view_->table().row_at(index);
    const OpRow& row = table_->rows[place.row];
    if (place.child ? row.work[*place.child].kind == Kind::Kernel
                    : row.kind == Kind::Kernel && row.work.empty())
      emit kernel_activated(place.child ? row.work[*place.child].name : row.name);
  });
}

QWidget* OpTablePanel::make_bar() {
  QWidget* bar = surface("panel");
  bar->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
  QHBoxLayout* tabs = row_layout(nullptr, {}, 4);
  for (int id = 0; id < kTabCount; ++id)
    tabs->addWidget(tab_button(tabs_, tab_title(static_cast<Tab>(id)), "tab"));
  tabs->addStretch();
  connect(tabs_, &QButtonGroup::idClicked, this, &OpTablePanel::refresh);
  group_by_->setObjectName("group_by");
  group_by_->setAccessibleName(tr("Grouping"));
  group_by_->addItems({tr("By name"), tr("By input shape"), tr("By stack"), tr("By launching op"),
                       tr("By stream"), tr("By kernel class")});  // As in GroupBy.
  connect(group_by_, &QComboBox::activated, this, [this](int choice) {
    if (static_cast<GroupBy>(choice) == GroupBy::Class && tab() != All) show_tab(Kernels);
    refresh();
  });
  step_->setObjectName("table_step");
  step_->setAccessibleName(tr("Step"));
  step_->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
  step_->setMinimumContentsLength(7);
  connect(step_, &QComboBox::activated, this, [this] {
    change_window();
    if (step_->currentIndex() <= 0) return;
    const Step& step = steps_.all[static_cast<std::size_t>(step_->currentIndex() - 1)];
    emit step_chosen({step.span.begin, step.window.end});
  });
  QHBoxLayout* controls = row_layout(
      nullptr, {}, 6,
      {group_by_, tree_->controls(), step_, range_chip_, {filter_, 1}, menu_->make_button()});
  bar_ = row_layout(bar, {10, 6, 10, 6}, 6, {tabs, {controls, 1}});
  return bar;
}

bool OpTablePanel::wants_height() const {
  return tab() == Tree;
}

void OpTablePanel::showEvent(QShowEvent* /*event*/) {
  fit_bar();
}

void OpTablePanel::resizeEvent(QResizeEvent* /*event*/) {
  fit_bar();
}

// The controls go below the tabs when there is no room beside them.
void OpTablePanel::fit_bar() {
  int needed = 0;
  for (const QWidget* part :
       bar_->parentWidget()->findChildren<QWidget*>(Qt::FindDirectChildrenOnly)) {
    if (!part->isVisibleTo(this)) continue;
    needed += (part == filter_ ? part->minimumSizeHint() : part->sizeHint()).width() + 5;
  }
  bar_->setDirection(needed + 20 > width() ? QBoxLayout::TopToBottom : QBoxLayout::LeftToRight);
}

OpTablePanel::Tab OpTablePanel::tab() const {
  return static_cast<Tab>(std::max(0, tabs_->checkedId()));
}

std::vector<std::string> OpTablePanel::chosen_columns() const {
  const QStringList saved = QSettings().value(columns_setting(tab())).toStringList();
  if (!saved.startsWith("short_name")) return usual_columns(tab());
  std::vector<std::string> keys;
  keys.reserve(static_cast<std::size_t>(saved.size()));
  for (const QString& key : saved) keys.push_back(key.toStdString());
  return keys;
}

void OpTablePanel::fill_column_menu(QMenu* menu) {
  menu->clear();
  menu->menuAction()->setVisible(tab() <= All);
  const std::vector<std::string> chosen = chosen_columns();
  const std::vector<Heading>& shown = view_->table().headings();
  menu->addAction(tr("The usual columns"), this, [this] {
    QSettings().remove(columns_setting(tab()));
    refresh();
  });
  menu->addSeparator();
  for (const ColumnOf<OpRow>& column : op_columns({})) {
    const std::string key = column.heading.key;
    if (key == "short_name" || key == "group") continue;
    const bool is_chosen = std::ranges::count(chosen, key) > 0;
    const bool is_unknown = is_chosen && std::ranges::count(shown, key, &Heading::key) == 0;
    const QString title = qt(column_title(column.heading, tab()));
    QAction* action = menu->addAction(is_unknown ? tr("%1 (no values)").arg(title) : title);
    action->setCheckable(true);
    action->setChecked(is_chosen);
    connect(action, &QAction::triggered, this, [this, key](bool is_wanted) {
      QStringList keys;
      for (const std::string& other : chosen_columns()) {
        if (other != key) keys.push_back(qt(other));
      }
      if (is_wanted) keys.push_back(qt(key));
      QSettings().setValue(columns_setting(tab()), keys);
      refresh();
    });
  }
}

void OpTablePanel::show_run(AnalysedRunPtr run) {
  run_ = std::move(run);
  range_.reset();
  mark_.reset();
  table_.reset();
  task_->cancel();
  events_task_->cancel();
  tree_->clear();
  view_->set_empty_text({});
  view_->show_data({}, {});
  group_by_->setCurrentIndex(0);
  steps_ = {};
  step_->clear();
  if (!run_) return;
  std::optional<Tab> first;
  for (QAbstractButton* each : tabs_->buttons()) {
    const auto id = static_cast<Tab>(tabs_->id(each));
    each->setVisible(has_rows(*run_, id));
    if (!first && has_rows(*run_, id)) first = id;
  }
  if (tabs_->checkedId() < 0 || !has_rows(*run_, tab()))
    tabs_->button(first.value_or(All))->setChecked(true);
  offer_steps(run_->steps);
  change_window();
}

void OpTablePanel::offer_steps(const Steps& steps) {
  // A digest knows its steps, but not their rows.
  const std::size_t most = run_ && run_->run->digest ? 0 : kMostSteps;
  const auto offered = std::span(steps.all).first(std::min(steps.all.size(), most));
  if (std::ranges::equal(offered, steps_.all, {}, &Step::launches, &Step::launches)) return;
  const bool had_step = step_->currentIndex() > 0;
  steps_ = {.all = {offered.begin(), offered.end()}, .earlier_work_end = steps.earlier_work_end};
  QStringList titles = {tr("Whole run")};
  for (const Step& step : steps_.all) titles.push_back(tr("Step %1").arg(step.number));
  step_->clear();
  step_->addItems(titles);
  step_->setVisible(!range_ && !steps_.all.empty());
  if (had_step) change_window();
  fit_bar();
}

void OpTablePanel::set_range(std::optional<Interval> range, bool is_on_gpu) {
  if (!range && !range_) return;
  range_.reset();
  if (range) {
    is_on_gpu = is_on_gpu || has_gpu_work_alone(*run_->run->timeline, *range);
    range_ = is_on_gpu ? window_on_gpu(*range) : TimeWindow{*range};
    range_chip_->setToolTip(
        (is_on_gpu ? tr("The table holds the GPU work of the selected range, and the ops that "
                        "launched it.")
                   : tr("The table holds the events that start in the selected range.")) +
        tr(" Click to see the whole run."));
  }
  step_->setCurrentIndex(0);
  change_window();
}

void OpTablePanel::show_whole_run() {
  if (range_) return emit range_dismissed();
  if (step_->currentIndex() <= 0) return;
  step_->setCurrentIndex(0);
  change_window();
}

std::optional<TimeWindow> OpTablePanel::time_window() const {
  if (range_) return range_;
  if (step_->currentIndex() <= 0) return std::nullopt;
  return steps_.events_of(steps_.all[static_cast<std::size_t>(step_->currentIndex() - 1)]);
}

QString OpTablePanel::time_window_title() const {
  if (!range_) return step_->currentText();
  return (range_->launchers ? tr("Range on the GPU: %1") : tr("Range: %1"))
      .arg(qt(format_duration(range_->span.length())));
}

void OpTablePanel::change_window() {
  range_chip_->setVisible(range_.has_value());
  range_chip_->setText(time_window_title() + "  ×");
  step_->setVisible(!range_ && !steps_.all.empty());
  refresh();
  emit time_window_changed();
}

void OpTablePanel::show_tab(Tab tab) {
  if (!run_ || !has_rows(*run_, tab) || tab == this->tab()) return;
  tabs_->button(tab)->setChecked(true);
  refresh();
}

void OpTablePanel::refresh() {
  if (!run_) return;
  const bool is_tree = tab() == Tree;
  const bool was_tree = !tree_->isHidden();
  (is_tree ? static_cast<QWidget*>(view_) : tree_)->hide();
  (is_tree ? static_cast<QWidget*>(tree_) : view_)->show();
  tree_->controls()->setVisible(is_tree);
  group_by_->setVisible(tab() <= All);

  fit_bar();
  if (is_tree != was_tree) emit height_wish_changed();
  if (!is_tree) return show_rows();
  task_->cancel();
  tree_->show_run(run_, time_window(), filter_->filter());
}

void OpTablePanel::show_rows() {
  const TableSpec spec{static_cast<GroupBy>(group_by_->currentIndex()), time_window()};
  std::shared_ptr<const OpTable> known = spec == spec_ ? table_ : nullptr;
  if (spec == TableSpec()) known = {run_, &run_->table};
  const TabRequest request{tab(), filter_->filter(), chosen_columns()};
  // Rows on show are those of another tab or table until the new ones come.
  view_->expect_data();
  start_unless_quick(
      task_, is_small(*run_), [this, run = run_, spec, known, request](Progress& progress) {
        const auto table =
            known ? known : share_large(op_table(*run->run, spec, progress.stop_token()));
        const TableData content = request.tab <= All
                                      ? op_rows(table, request, progress.stop_token())
                                      : reading_rows(*run->run, request);
        const QString note =
            lacks_groups(*table, spec.group_by) ? why_no_groups(spec.group_by) : "";
        return [this, table, spec, content, note] {
          table_ = table;
          spec_ = spec;
          TableData titled = content;
          if (!note.isEmpty()) titled.headings[0].title += " (" + note.toStdString() + ")";
          const auto time = std::ranges::find(content.headings, Unit::Duration, &Heading::unit);
          view_->set_empty_text(spec.window ? tr("No row of this range matches.")
                                            : tr("No row matches."));
          view_->show_data(titled, tab() > All || time == content.headings.end() ? "" : time->key);
          if (mark_) apply_mark();
        };
      });
}

void OpTablePanel::find_events(std::shared_ptr<const OpRow> row, std::optional<std::size_t> work,
                               const TableSpec& spec) {
  if (!run_->run->timeline) {
    if (!work) return emit row_chosen(*row);
    const OpRow::Work& kernel = row->work[*work];
    return emit row_chosen(
        {{kernel.name, kernel.kind, kernel.calls, {}, {}, kernel.time}, kernel.short_name});
  }
  start_unless_quick(
      events_task_, is_small(*run_),
      [this, run = run_->run, row = std::move(row), work, spec](Progress& progress) {
        const auto events = share_large(events_of_row(
            *run->timeline, spec, *row, work ? &row->work[*work] : nullptr, progress.stop_token()));
        return [this, row, events] {
          emit events_chosen(*events);
          if (events->empty()) emit row_chosen(*row);
        };
      });
}

void OpTablePanel::choose(const OpRow& row) {
  show_whole_run();
  mark(row.name, row.kind);
  find_events(std::make_shared<const OpRow>(row), {}, {});
}

void OpTablePanel::mark(std::string_view name, Kind kind, EventId event) {
  mark_ = {std::string(row_name(name)), kind, event};
  events_task_->cancel();
  if (tab() == Tree) return;
  if (!tab_lists(tab(), kind)) show_tab(tab_of(kind));
  if (!task_->is_running()) apply_mark();
}

void OpTablePanel::apply_mark() {
  if (!table_ || tab() > All) return;
  std::optional<std::string> group;
  if (mark_->event != kNoEvent && spec_.group_by != GroupBy::Name)
    group = group_of_event(*run_->run->timeline, spec_.group_by, mark_->event);
  const auto row = std::ranges::find_if(table_->rows, [&](const OpRow& each) {
    if (each.kind != mark_->kind) return false;
    if (spec_.group_by == GroupBy::Class && each.kind == Kind::Kernel)
      return std::ranges::count(each.work, mark_->name, &OpRow::Work::name) > 0;
    return each.name == mark_->name && (!group || each.group == group);
  });
  view_->mark_row(static_cast<std::size_t>(row - table_->rows.begin()));
}

void OpTablePanel::clear_mark() {
  mark_.reset();
  events_task_->cancel();
  view_->mark_row(std::nullopt);
}

TableSnapshot OpTablePanel::snapshot() const {
  if (tab() == Tree) return tree_->snapshot();
  TableSnapshot shown = snapshot_of(*view_);
  if (tab() > All || !table_ || view_->is_replacing()) return shown;
  shown.op_table = [table = table_, order = view_->table().order()] {
    OpTable copy{{}, table->cpu_self, table->gpu_time, table->launched_time};
    copy.rows.reserve(order->shown.size());
    for (const std::size_t row : order->shown) copy.rows.push_back(table->rows[row]);
    return copy;
  };
  return shown;
}

}  // namespace warpsight
