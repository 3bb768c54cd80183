#include "views/tables/call_tree_panel.h"

#include <QHeaderView>
#include <QSplitter>
#include <QTreeView>

#include "views/common/large_work.h"
#include "views/common/qt_text.h"
#include "views/common/widgets.h"
#include "views/tables/cell_painter.h"
#include "views/tables/flame_graph.h"

namespace warpsight {
namespace {

enum Measure { kGpuTime, kCpuTime, kSamples };
// QTreeView opens rows by recursion, and beyond this their names are out of sight anyway.
constexpr int kDeepestRevealed = 100;

// The names take the room that is left, and more once deep rows would lose theirs.
class TreeView : public QTreeView {
 public:
  TreeView() {
    connect(this, &QTreeView::expanded, this, [this](QModelIndex index) {
      int depth = 1;
      for (; index.isValid(); index = index.parent()) ++depth;
      deepest_ = std::max(deepest_, depth);
      updateGeometries();
    });
  }
  void reset() override {
    deepest_ = 1;
    QTreeView::reset();
  }

 protected:
  void updateGeometries() override {
    const int spare = viewport()->width() - header()->length() + columnWidth(0);
    setColumnWidth(0, std::max(spare, deepest_ * indentation() + 150));
    QTreeView::updateGeometries();
  }
  void keyboardSearch(const QString& /*search*/) override {}  // Letters steer the timeline.

 private:
  int deepest_ = 1;
};

}  // namespace

CallTreePanel::CallTreePanel()
    : controls_(new QWidget),
      direction_(new Choice),
      measure_(new Choice),
      with_python_(button(tr("Frames"), [this] { recompute(); })),
      model_(new CallTreeModel(this)),
      view_(new TreeView),
      graph_(new FlameGraph),
      message_(paragraph({}, "quiet")),
      task_(new BackgroundTask(this)),
      events_task_(new BackgroundTask(this)) {
  direction_->setObjectName("tree_direction");
  direction_->addItems({tr("Top-down"), tr("Bottom-up")});
  measure_->setObjectName("tree_measure");
  measure_->addItems({tr("GPU time"), tr("CPU time")});
  with_python_->setCheckable(true);
  with_python_->setToolTip(tr("Show Python frames between the ops"));
  row_layout(controls_, {}, 6, {direction_, measure_, with_python_});
  for (QComboBox* choice : {direction_, measure_})
    connect(choice, &QComboBox::activated, this, &CallTreePanel::recompute);

  view_->setObjectName("call_tree");
  view_->setModel(model_);
  use_table_look(view_);
  view_->setIndentation(12);
  view_->header()->setSectionResizeMode(QHeaderView::Fixed);
  message_->setAlignment(Qt::AlignCenter);
  message_->setMargin(8);
  column_layout(this, {}, 0,
                {message_, {splitter_of(Qt::Horizontal, view_, graph_, {600, 400}), 1}});

  connect(task_, &BackgroundTask::failed, this,
          [this](const QString& message) { present(nullptr, message); });
  connect(view_->selectionModel(), &QItemSelectionModel::selectionChanged, this,
          [this](const QItemSelection& chosen) {
            if (!chosen.isEmpty()) follow_tree(chosen.first().topLeft());
          });
  connect(graph_, &FlameGraph::node_chosen, this, &CallTreePanel::follow_graph);
  connect(view_, &QTreeView::activated, this, [this](const QModelIndex& index) {
    const CallTree::Node& node = (*tree_)[CallTreeModel::node_at(index)];
    if (node.child_count == 0 && tree_->names().kind(node.name) == Kind::Kernel)
      emit kernel_activated(std::string(tree_->names().name(node.name)));
  });
}

void CallTreePanel::show_run(AnalysedRunPtr run, std::optional<TimeWindow> window,
                             NameFilter focus) {
  if (run != run_) {
    run_ = std::move(run);
    const std::optional<Timeline>& timeline = run_->run->timeline;
    const bool has_samples = timeline && !timeline->samples.empty();
    measure_->removeItem(kSamples);
    if (has_samples) measure_->addItem(tr("Samples"));
    measure_->setCurrentIndex(run_->totals.gpu_time > 0 ? kGpuTime
                              : has_samples             ? kSamples
                                                        : kCpuTime);
    const bool has_slices = run_->totals.of(Kind::Python).count > 0;
    with_python_->setVisible(timeline && (has_slices || !timeline->call_site_of_set.empty()));
    // Dozens of Python slices lie above the first op, and would fill the first screen.
    with_python_->setChecked(!has_slices || run_->totals.of(Kind::Op).count == 0);
  }
  spec_.window = std::move(window);
  spec_.focus = std::move(focus);
  recompute();
}

void CallTreePanel::clear() {
  task_->cancel();
  run_.reset();
  present(nullptr, tr("Working out the call tree…"));
}

void CallTreePanel::recompute() {
  if (!run_) return;
  spec_.bottom_up = direction_->currentIndex() == 1;
  spec_.by_gpu = measure_->currentIndex() == kGpuTime;
  spec_.by_samples = measure_->currentIndex() == kSamples;
  with_python_->setEnabled(!spec_.by_samples);
  spec_.with_python = with_python_->isChecked();
  task_->start([this, run = run_->run, spec = spec_](Progress& progress) {
    return [this, tree = share_large(CallTree(run, spec, progress.stop_token()))] {
      present(tree, tr("No call that matches has %1.").arg(qt(measure_name(tree->spec()))));
    };
  });
}

void CallTreePanel::present(CallTreePtr tree, const QString& why_empty) {
  events_task_->cancel();
  tree_ = std::move(tree);
  model_->set_tree(tree_);
  graph_->set_tree(tree_ ? std::optional(flame_tree(*tree_)) : std::nullopt);
  message_->setText(why_empty);
  message_->setVisible(model_->rowCount() == 0);
  for (int column = 1; column < model_->columnCount(); ++column) {
    const QString title = model_->headerData(column, Qt::Horizontal, Qt::DisplayRole).toString();
    view_->setColumnWidth(column, std::max(fontMetrics().horizontalAdvance(title),
                                           fontMetrics().horizontalAdvance("888.8 ms")) +
                                      2 * kCellPadding + 2);
  }
  if (!tree_ || spec_.bottom_up) return;
  // Opens the way down for as long as one call holds most of the time.
  QModelIndex largest = model_->index(0, 0);
  for (int depth = 0; depth < 6 && largest.isValid();
       ++depth, largest = model_->index(0, 0, largest)) {
    if (tree_->weight(CallTreeModel::node_at(largest)) < tree_->weight(CallTree::kRoot) / 2) break;
    view_->expand(largest);
  }
}

void CallTreePanel::follow_tree(const QModelIndex& current) {
  const CallTree::Index node = CallTreeModel::node_at(current);
  graph_->mark(node);
  events_task_->start([this, tree = tree_, node](Progress& /*progress*/) {
    return [this, events = share_large(tree->events_of(node))] { emit events_chosen(*events); };
  });
}

void CallTreePanel::follow_graph(CallTree::Index node) {
  int depth = 0;
  for (CallTree::Index up = node; up != CallTree::kRoot; up = (*tree_)[up].parent) ++depth;
  const QModelIndex index = model_->index_of_node(node);
  if (depth > kDeepestRevealed) return follow_tree(index);
  view_->setCurrentIndex(index);
  view_->scrollTo(index);
}

TableSnapshot CallTreePanel::snapshot() const {
  return {[tree = tree_] { return tree ? call_tree_grid(*tree) : Grid(); }};
}

}  // namespace warpsight
