#include "views/pages/kernels/kernel_view.h"

#include <QApplication>
#include <QClipboard>
#include <algorithm>

#include "analysis/names/indented_name.h"
#include "base/units.h"
#include "report/tables/kernel_grids.h"
#include "views/common/code_box.h"
#include "views/common/drawing_view.h"
#include "views/common/fact_grid.h"
#include "views/common/large_work.h"
#include "views/common/qt_text.h"
#include "views/common/stack_view.h"
#include "views/common/widgets.h"
#include "views/tables/cards.h"
#include "views/tables/table_menu.h"
#include "views/tables/table_view.h"

namespace warpsight {
namespace {

// The first of kernel_facts(), which are short enough to stand side by side.
constexpr int kFigures = 9;

// As tall as its first rows, so that the page scrolls and not each of its tables.
TableView* add_short_table(QBoxLayout* card, const char* name, int most_rows) {
  auto* view = new TableView;
  view->setObjectName(name);
  view->fit_height_to(most_rows);
  (new TableMenu(view, [view] { return snapshot_of(*view); }))->attach_to(view);
  card->addWidget(view);
  return view;
}

std::string stack_text(const KernelCaller& caller) {
  if (caller.ops.empty()) return "The source lacks the calls that launched these.";
  std::string text;
  for (std::size_t depth = 0; depth < caller.ops.size(); ++depth)
    text += std::string(2 * std::min<std::size_t>(depth, 12), ' ') + caller.ops[depth] + "\n";
  if (caller.python_stack.empty()) return text.append("\n").append(kNoPythonStack);
  text.pop_back();
  return text;
}

}  // namespace

KernelView::KernelView() : task_(new BackgroundTask(this)) {
  auto* page = new QWidget;
  message_ = paragraph({}, "quiet");
  body_ = new QWidget;
  column_layout(page, {14, 10, 14, 14}, 0, {message_, body_, {kStretch, 1}});
  QVBoxLayout* cards = column_layout(body_, {}, 10);
  make_head(cards);
  make_launches(cards);
  make_shapes(cards);
  make_callers(cards);
  make_metrics(cards);
  scroll_vertically(this, page);
  setVerticalScrollBarPolicy(Qt::ScrollBarAlwaysOn);
  show_message({});
}

void KernelView::make_head(QBoxLayout* page) {
  title_ = named("kernel_title", new LineLabel({}, "title"));
  subtitle_ = new LineLabel({}, "quiet");
  full_name_ = new CodeBox("kernel_full_name", 16);
  full_name_->hide();
  QPushButton* unfold =
      button(tr("full name ▸"), "link", [this] { full_name_->setVisible(full_name_->isHidden()); });
  QHBoxLayout* line = row_layout(nullptr, {}, 8, {subtitle_, unfold, {kStretch, 1}});
  QHBoxLayout* figures = row_layout(nullptr, {0, 6, 0, 4}, 8);
  for (int i = 0; i < kFigures; ++i) {
    const auto [name, value] = figures_.emplace_back(new LineLabel({}, "quiet"), new LineLabel);
    figures->addLayout(column_layout(nullptr, {}, 1, {name, value}), 1);
  }
  more_facts_ = column_layout(nullptr);
  page->addLayout(column_layout(nullptr, {}, 3, {title_, line, full_name_, figures, more_facts_}));
}

void KernelView::make_charts(QBoxLayout* row) {
  constexpr double kHeight = 104;
  const auto colour = [this] { return class_colour(sheet_->profile.kernel_class); };
  histogram_ = new DrawingView([this, colour](double width, double /*height*/) {
    return sheet_
               ? histogram_chart(sheet_->profile.histogram, colour(), marked_bin_, width, kHeight)
               : Drawing();
  });
  histogram_->setObjectName("histogram");
  histogram_->setAccessibleName(tr("Launches by duration"));
  histogram_->on_choice([this](std::size_t bin) { list_launches(bin); },
                        [](const Drawing::Box& box) { return box.tip + "\nClick to list them."; });
  add_card(row, tr("LAUNCHES BY DURATION"))->addWidget(histogram_);

  trend_ = new DrawingView([this, colour](double width, double /*height*/) {
    return sheet_ ? trend_chart(sheet_->trend, colour(), width, kHeight) : Drawing();
  });
  trend_->setObjectName("trend");
  trend_->setAccessibleName(tr("Duration over time"));
  trend_->on_choice(
      [this](std::size_t call) { emit launch_chosen(sheet_->trend.calls[call].event); },
      [this](const Drawing::Box& box) {
        const Interval time = sheet_->trend.calls[*box.id].time;
        return format_duration(time.length()) + " at " + format_time(time.begin, 1000) +
               "\nClick to see it on the timeline.";
      });
  add_card(row, tr("DURATION OVER TIME"))->addWidget(trend_);
}

void KernelView::make_launches(QBoxLayout* page) {
  auto* both = new QWidget;
  page->addWidget(both);
  launch_cards_.push_back(both);
  QVBoxLayout* stacked = column_layout(both, {}, 6);
  QHBoxLayout* charts = row_layout(nullptr, {}, 10);
  stacked->addLayout(charts);
  make_charts(charts);
  QPushButton* unfold = button(tr("List all launches ▸"), "link", [this] {
    if (launches_->isHidden() || listed_->size() < sheet_->profile.launches.events.size())
      return list_launches({});
    launches_->hide();
    launches_title_->clear();
  });
  launches_title_ = new LineLabel({}, "quiet");
  stacked->addLayout(row_layout(nullptr, {}, 8, {unfold, {launches_title_, 1}}));
  launches_ = add_short_table(stacked, "kernel_launches", 8);
  launches_->viewport()->setCursor(Qt::PointingHandCursor);
  for (const auto signal : {&TableView::clicked, &TableView::activated}) {
    connect(launches_, signal, this, [this](const QModelIndex& index) {
      if (!launches_->is_replacing())
        emit launch_chosen((*listed_)[launches_->table().row_at(index).row]);
    });
  }
}

void KernelView::make_shapes(QBoxLayout* page) {
  QVBoxLayout* card = add_card(page, tr("BY LAUNCH SHAPE"));
  launch_cards_.push_back(card->parentWidget());
  variants_ = add_short_table(card, "kernel_shapes", 6);
  card->addLayout(variant_facts_ = row_layout(nullptr, {}, 16));
  const auto show = [this] { emit launch_chosen(sheet_->profile.variants[variant_].typical); };
  card->addWidget(button(tr("Show a typical launch of this shape"), "link", show), 0,
                  Qt::AlignLeft);
  connect(variants_, &TableView::row_chosen, this,
          [this](const TableModel::RowRef& place) { show_variant(place.row); });
}

void KernelView::make_callers(QBoxLayout* page) {
  QVBoxLayout* card = add_card(page, tr("LAUNCHED BY"));
  launch_cards_.push_back(card->parentWidget());
  callers_ = add_short_table(card, "kernel_callers", 5);
  card->addWidget(stack_ = new CodeBox("kernel_stack", 14));
  card->addWidget(frames_ = new StackView);
  const auto show = [this] { emit launch_chosen(sheet_->profile.callers[caller_].typical); };
  card->addWidget(button(tr("Show a typical launch from here"), "link", show), 0, Qt::AlignLeft);
  connect(callers_, &TableView::row_chosen, this,
          [this](const TableModel::RowRef& place) { show_caller(place.row); });
}

void KernelView::make_metrics(QBoxLayout* page) {
  QVBoxLayout* card = add_card(page, tr("HARDWARE METRICS"));
  metrics_ = add_short_table(card, "kernel_metrics", 14);
  card->addWidget(metrics_note_ = paragraph({}, "quiet"));
  card->addWidget(command_ = new CodeBox("ncu_command", 5));
  card->addWidget(command_note_ = paragraph({}, "quiet"));
  copy_command_ = button(tr("Copy ncu command"), [this] {
    const KernelProfile& profile = sheet_->profile;
    QApplication::clipboard()->setText(qt(
        profile.variants.empty() ? profile.ncu_command : profile.variants[variant_].ncu_command));
  });
  QPushButton* add = button(tr("Add metrics…"), [this] { emit metrics_wanted(); });
  card->addLayout(row_layout(nullptr, {}, 6, {copy_command_, add, {kStretch, 1}}));
}

void KernelView::show_message(const QString& message) {
  task_->cancel();
  body_->hide();
  message_->setText(message);
  message_->show();
  for (TableView* table : {launches_, variants_, callers_, metrics_}) table->show_data({}, {});
  sheet_.reset();
}

void KernelView::show_kernel(std::shared_ptr<const KernelSheet> sheet) {
  task_->cancel();
  sheet_ = std::move(sheet);
  const KernelProfile& profile = sheet_->profile;
  const bool has_launches = !profile.variants.empty();
  show_figures();
  for (QWidget* card : launch_cards_) card->setVisible(has_launches);
  launches_->hide();
  launches_title_->clear();
  metrics_->show_data(table_data(metrics_for_people(sheet_->metrics.grid)), {});
  metrics_->setVisible(!sheet_->metrics.grid.rows.empty());
  metrics_note_->setText(qt(sheet_->metrics.note));
  metrics_note_->setVisible(!sheet_->metrics.note.empty());
  show_command(profile.ncu_command);
  message_->hide();
  body_->show();
  if (!has_launches) return;

  marked_bin_.reset();
  histogram_->redraw();
  trend_->redraw();
  TableData variants = table_data(
      known_variant_columns(profile, {"grid", "block", "input_shapes", "calls", "gpu_time_ns",
                                      "median_ns", "occupancy", "flops_per_second"}),
      std::shared_ptr<const std::vector<KernelVariant>>(sheet_, &profile.variants));
  variants.narrow_keys = {"gpu", "grid", "block"};
  variants.bar_keys = {"gpu_time_ns"};
  variants_->show_data(std::move(variants), "gpu_time_ns");
  variants_->mark_row(0);
  show_variant(0);
  TableData callers = table_data(
      without_empty(
          pick(caller_columns(), {"op", "python", "inside", "calls", "gpu_time_ns", "median_ns"}),
          profile.callers),
      std::shared_ptr<const std::vector<KernelCaller>>(sheet_, &profile.callers));
  callers.bar_keys = {"gpu_time_ns"};
  callers_->show_data(std::move(callers), "gpu_time_ns");
  callers_->setVisible(profile.callers.size() > 1 || !profile.callers[0].ops.empty());
  callers_->mark_row(0);
  show_caller(0);
}

DocumentSource KernelView::document_source() const {
  if (!sheet_) return {};
  return [sheet = sheet_](const ReportOptions& options) {
    return kernel_document(*sheet->run, *sheet, options);
  };
}

void KernelView::show_figures() {
  const KernelProfile& profile = sheet_->profile;
  title_->setText(one_line(profile.row.short_name));
  subtitle_->setText(qt(profile.kernel_class) + " ·");
  full_name_->set_code(indented_name(demangle(profile.row.name), 80));
  std::vector<Attribute> facts = kernel_facts(profile);
  for (std::size_t i = 0; i < figures_.size(); ++i) {
    figures_[i].first->setText(qt(facts[i].name));
    figures_[i].second->setText(qt(facts[i].text));
  }
  facts.insert(facts.end(), profile.row.attributes.begin(), profile.row.attributes.end());
  clear_layout(more_facts_);
  more_facts_->addLayout(fact_grid(std::span(facts).subspan(kFigures)));
  if (profile.variants.empty()) more_facts_->addWidget(paragraph(qt(kNoLaunches), "quiet"));
}

void KernelView::list_launches(std::optional<std::size_t> bin) {
  marked_bin_ = bin;
  histogram_->redraw();
  launches_->expect_data();
  start_unless_quick(
      task_, sheet_->profile.launches.events.size() <= kFewEvents,
      [this, sheet = sheet_, bin](Progress& /*progress*/) {
        const Timeline& timeline = *sheet->run->timeline;
        auto events = std::make_shared<std::vector<EventId>>(sheet->profile.launches.events);
        std::erase_if(*events, [&](EventId event) {
          return bin && sheet->profile.histogram.bin_of(timeline.duration(event)) != *bin;
        });
        return [this, events, bin] {
          listed_ = events;
          const QString count = qt(format_count(std::ssize(*events)));
          launches_title_->setText((bin ? tr("%1 in the marked bar") : tr("%1 in all")).arg(count) +
                                   tr("; click one to see it on the timeline"));
          launches_->show_data(table_data(launch_list_columns(sheet_->run), listed_),
                               "duration_ns");
          launches_->show();
        };
      });
}

void KernelView::show_variant(std::size_t index) {
  variant_ = index;
  const KernelVariant& variant = sheet_->profile.variants[index];
  clear_layout(variant_facts_);
  for (const std::vector<Attribute>& facts : {use_of_gpu(variant), resources_of(variant)}) {
    if (!facts.empty())
      variant_facts_->addLayout(column_layout(nullptr, {}, 0, {fact_grid(facts), kStretch}), 1);
  }
  show_command(variant.ncu_command);
}

void KernelView::show_caller(std::size_t index) {
  caller_ = index;
  stack_->set_code(stack_text(sheet_->profile.callers[index]));
  frames_->set_frames(sheet_->profile.callers[index].python_stack);
}

void KernelView::show_command(const std::string& command) {
  command_->set_code(command);
  command_->setVisible(!command.empty());
  copy_command_->setVisible(!command.empty());
  command_note_->setText(qt(command.empty() ? kNoNcu : kNcuAdvice));
}

}  // namespace warpsight
