#include "views/pages/kernels/kernel_page.h"

#include <QSplitter>
#include <algorithm>

#include "views/common/large_work.h"
#include "views/common/widgets.h"
#include "views/pages/kernels/kernel_view.h"
#include "views/tables/filter_box.h"
#include "views/tables/table_tabs.h"
#include "views/tables/table_view.h"

namespace warpsight {

KernelPage::KernelPage()
    : window_chip_(button({}, [this] { emit time_window_dismissed(); })),
      filter_(new FilterBox),
      list_(new TableView),
      view_(new KernelView),
      list_task_(new BackgroundTask(this)),
      kernel_task_(new BackgroundTask(this)) {
  QWidget* bar = surface("panel");
  row_layout(bar, {10, 6, 10, 6}, 6, {window_chip_, {filter_, 1}});
  window_chip_->setToolTip(tr("Only these launches count. Click to see the whole run."));
  window_chip_->hide();
  list_->setObjectName("kernel_list");
  (new TableMenu(this, [this] { return snapshot(); }))->attach_to(list_);
  column_layout(this)->addWidget(
      splitter_of(Qt::Horizontal, column_of({bar, list_}), view_, {370, 630}));
  setFocusProxy(list_);

  connect(filter_, &FilterBox::changed, this, &KernelPage::refresh);
  connect(list_, &TableView::row_chosen, this,
          [this](const TableModel::RowRef& place) { show_kernel(place.row); });
  for (const BackgroundTask* task : {list_task_, kernel_task_})
    connect(task, &BackgroundTask::failed, view_, &KernelView::show_message);
}

void KernelPage::show_run(AnalysedRunPtr run, std::shared_ptr<const KernelMetrics> metrics) {
  metrics_ = std::move(metrics);
  if (run != run_) {
    run_ = std::move(run);
    table_.reset();
    list_->show_data({}, {});
    view_->show_message(tr("Working out the kernels…"));
  }
  refresh();
}

void KernelPage::set_time_window(const std::optional<TimeWindow>& window, const QString& title) {
  window_chip_->setText(title + "  ×");
  window_chip_->setVisible(window.has_value());
  if (window == std::exchange(window_, window)) return;
  table_.reset();
  refresh();
}

void KernelPage::choose_kernel(const std::string& name) {
  chosen_ = name;
  view_->show_message(tr("Working out the kernel…"));
  filter_->clear();
  refresh();
}

void KernelPage::showEvent(QShowEvent* /*event*/) {
  if (is_stale_) refresh();
}

void KernelPage::refresh() {
  list_task_->cancel();
  kernel_task_->cancel();
  is_stale_ = !isVisible();
  if (is_stale_ || !run_) return;
  list_->expect_data();
  const TabRequest request{
      TableTabs::Kernels, filter_->filter(), {"short_name", "gpu_self_ns", "calls"}};
  list_task_->start([this, run = run_, spec = TableSpec{.window = window_}, request,
                     chosen = chosen_, table = table_](Progress& progress) mutable {
    if (!table && !spec.window && run->run->metrics.empty()) table = {run, &run->table};
    if (!run->run->timeline) spec.window.reset();
    if (!table)
      table = share_large(
          with_measured_kernels(op_table(*run->run, spec, progress.stop_token()), *run->run));
    const TableData content = op_rows(table, request, progress.stop_token());
    const std::vector<std::size_t>& rows = *content.subset;
    auto row = std::ranges::find_if(
        rows, [&](std::size_t each) { return table->rows[each].name == chosen; });
    if (row == rows.end()) row = rows.begin();
    return [this, table, content, row] {
      table_ = table;
      list_->show_data(content, "gpu_self_ns");
      if (row == content.subset->end()) {
        const bool has_kernels = has_rows(*run_, TableTabs::Kernels) || !run_->run->metrics.empty();
        if (!has_kernels && !run_->run->timeline)
          return view_->show_message(tr("This printed table lists no kernels."));
        return view_->show_message(
            has_kernels
                ? tr("No kernel matches.")
                : tr("This run holds no kernels. To record them, profile with CUDA activity on."));
      }
      list_->mark_row(*row);
      show_kernel(*row);
    };
  });
}

void KernelPage::show_kernel(std::size_t row) {
  chosen_ = table_->rows[row].name;
  kernel_task_->start([this, row, table = table_, index = run_->launches, metrics = metrics_,
                       window = window_](Progress& progress) {
    const OpRow& kernel = table->rows[row];
    const std::stop_token stop = progress.stop_token();
    KernelSheet sheet{{kernel_profile(kernel, table->gpu_time, index->get(stop), window, stop),
                       metrics->of(kernel.name)},
                      index->run()};
    if (sheet.run->timeline)
      sheet.trend = trend_of(*sheet.run->timeline, sheet.profile.launches.events);
    return [this, shared = share_large(std::move(sheet))] { view_->show_kernel(shared); };
  });
}

TableSnapshot KernelPage::snapshot() const {
  return snapshot_of(*list_);
}

}  // namespace warpsight
