#include "views/pages/overview/overview_page.h"

#include <algorithm>

#include "report/charts/sweep_chart.h"
#include "report/charts/time_charts.h"
#include "report/pages/analyze_report.h"
#include "report/tables/job_grids.h"
#include "report/tables/overview_grids.h"
#include "views/common/drawing_view.h"
#include "views/common/qt_text.h"
#include "views/common/widgets.h"
#include "views/tables/cards.h"

namespace warpsight {
namespace {

constexpr std::size_t kTopRows = 8;
constexpr std::size_t kMostRanksMapped = 64;

QWidget* split_view(std::vector<TimePart> split) {
  auto* view = new DrawingView([parts = std::move(split)](double width, double /*height*/) {
    return split_bar(parts, width);
  });
  view->setAccessibleName(QObject::tr("Split of the time"));
  return view;
}

Choice* add_sweep_choice(QBoxLayout* line, const char* name) {
  auto* choice = new Choice;
  choice->setObjectName(name);
  choice->setFixedWidth(210);
  line->addWidget(choice);
  return choice;
}

}  // namespace

OverviewPage::OverviewPage()
    : shared_(column_layout(nullptr, {}, 10)), own_(column_layout(nullptr, {}, 10)) {
  auto* page = new QWidget;
  column_layout(page, {16, 12, 16, 16}, 10, {shared_, own_, {kStretch, 1}});
  scroll_vertically(this, page);
  setAccessibleName(tr("Overview"));
}

void OverviewPage::show_message(const QString& text) {
  profile_.reset();
  clear_layout(shared_);
  clear_layout(own_);
  own_->addWidget(paragraph(text, "quiet"));
}

void OverviewPage::show_overview(ProfileOverviewPtr profile, std::size_t run,
                                 const std::string& step_range) {
  if (profile == profile_ && run == run_) return;
  run_ = run;
  if (profile != profile_) {
    profile_ = std::move(profile);
    clear_layout(shared_);
    if (profile_->alignment.job) add_job();
    if (profile_->sweep) add_sweep();
  }
  emit run_shown(run);
  clear_layout(own_);
  add_headline();
  if (!profile_->alignment.job) add_changes(own_);
  QBoxLayout* first = add_pair(own_);
  add_findings(first);
  add_split(first);
  add_steps(step_range);
  QBoxLayout* second = add_pair(own_);
  add_idle_time(second);
  add_classes(second);
  add_top_rows();
  if (Grid grid = benchmark_grid(overview().run()); !grid.rows.empty())
    add_table(add_card(own_, tr("MEASUREMENTS")), "measurements", std::move(grid));
  if (Grid grid = device_grid(overview()); !grid.rows.empty())
    add_table(add_card(own_, tr("DEVICES")), "devices", std::move(grid));
}

void OverviewPage::show_step_flops(const std::string& sentence) {
  if (!step_flops_) return;
  step_flops_->setText(one_line(sentence));
  step_flops_->show();
}

DocumentSource OverviewPage::document_source() const {
  if (!profile_) return {};
  return [profile = profile_, run = run_](const ReportOptions& options) {
    return overview_document(*profile, 0, options, run);
  };
}

void OverviewPage::add_heat_map(QBoxLayout* parent, HeatMap map, Colour colour) {
  const auto shared = std::make_shared<const HeatMap>(std::move(map));
  auto* chart = new DrawingView([this, shared, colour](double width, double /*height*/) {
    return heat_map_chart(*shared, colour, width, run_);
  });
  chart->setObjectName("heat_map");
  chart->setAccessibleName(qt(shared->title));
  const auto choose = [this, shared](std::size_t id) {
    const std::size_t run = run_of_cell(*shared, id);
    profile_->runs[run].run().digest ? emit trace_wanted(run) : emit run_chosen(run);
  };
  chart->on_choice(choose,
                   [shared](const Drawing::Box& box) { return tip_of_cell(*shared, *box.id); });
  connect(this, &OverviewPage::run_shown, chart, &DrawingView::redraw);
  add_card(parent, qt(shared->title).toUpper())->addWidget(chart, 0, Qt::AlignTop);
}

void OverviewPage::add_job() {
  shared_->addWidget(paragraph(qt(job_headline(*profile_)), "figure"));
  shared_->addWidget(paragraph(qt(alignment_sentence(*profile_)), "quiet"));
  if (overview().run().digest)
    shared_->addWidget(
        paragraph(tr("These are digests. Click a rank in the map to open its trace."), "quiet"));
  add_changes(shared_);
  QBoxLayout* pair = add_pair(shared_);
  add_heat_map(pair, straggler_map(*profile_, kMostRanksMapped), kWaitingColour);
  add_table(add_card(pair, tr("COLLECTIVES")), "collectives", collective_grid(*profile_),
            [this](std::size_t row) {
              const Job& shown = *profile_->alignment.job;
              const Collective& collective = shown.collectives[row];
              const Collective::Share& last = *collective.share_of(collective.last);
              const Interval span{collective.start - shown.offsets[last.run],
                                  last.entry + last.wait + last.transfer};
              last.event == kNoEvent ? emit step_chosen(last.run, span)
                                     : emit event_chosen(last.run, last.event, span);
            });
}

void OverviewPage::add_sweep() {
  const Sweep& sweep = *profile_->sweep;
  shared_->addWidget(paragraph(one_line(sweep.headline), "figure"));
  QBoxLayout* pair = add_pair(shared_);
  QVBoxLayout* card = add_card(pair, tr("SWEEP"));
  QHBoxLayout* line = row_layout(nullptr, {}, 8);
  card->addLayout(line);
  const std::vector<SweepPlot> plots = sweep_plots(sweep);
  Choice* plot = add_sweep_choice(line, "sweep_metric");
  for (const SweepPlot& each : plots) plot->addItem(one_line(each.title));
  line->addWidget(new LineLabel(tr("against"), "quiet"));
  Choice* axis = add_sweep_choice(line, "sweep_axis");
  axis->addItem(qt(kRunsByWork));
  for (const Sweep::Parameter& parameter : sweep.parameters)
    axis->addItem(one_line(parameter.name));
  line->addStretch();

  const auto draw = [profile = profile_, plots, plot, axis](double width, double height) {
    std::optional<std::size_t> parameter;
    if (axis->currentIndex() > 0) parameter = static_cast<std::size_t>(axis->currentIndex() - 1);
    return sweep_chart(*profile->sweep, plots[static_cast<std::size_t>(plot->currentIndex())],
                       parameter, width, height);
  };
  auto* chart = named("sweep_chart", new DrawingView(draw, false));
  chart->setAccessibleName(tr("Sweep"));
  chart->setMinimumSize(300, 260);
  chart->on_choice([this](std::size_t run) { emit run_chosen(run); });
  for (const Choice* choice : {plot, axis})
    connect(choice, &QComboBox::currentIndexChanged, chart, &DrawingView::redraw);
  card->addWidget(chart, 1);
  if (!overview().run().measurements.empty())
    card->addWidget(paragraph(
        tr("A measurement times one call, and a profile may hold several: compare how they grow."),
        "quiet"));
  if (!sweep.ops.columns.empty()) add_heat_map(pair, sweep.ops, colour_of_ops(sweep));
}

void OverviewPage::add_headline() {
  if (profile_->runs.size() > 1)
    own_->addWidget(new LineLabel(one_line(overview().run().label), "section"));
  QLabel* headline = named("overview_headline", paragraph(one_line(overview().headline), "figure"));
  own_->addWidget(headline);
  step_flops_ = named("step_flops", paragraph({}));
  step_flops_->hide();
  own_->addWidget(step_flops_);
  QStringList limits;
  for (const std::string& limit : overview().limits) limits << one_line(limit);
  if (!profile_->alignment.refusal.empty()) limits << one_line(profile_->alignment.refusal);
  if (!limits.isEmpty()) own_->addWidget(paragraph(limits.join(' '), "quiet"));
  if (overview().run().digest) {
    QPushButton* open = button(tr("Open its trace"), [this] { emit trace_wanted(run_); });
    own_->addWidget(named("open_trace", open), 0, Qt::AlignLeft);
  }
}

void OverviewPage::add_changes(QBoxLayout* parent) {
  if (overview().changes.empty()) return;
  QVBoxLayout* card = add_card(parent, tr("MOST WORTH CHANGING, BY PREDICTED GAIN"));
  for (const Suggestion& change : overview().changes) {
    auto* gain = new LineLabel(qt(gain_text(overview(), change.gain)), "faster");
    gain->setFixedWidth(200);
    QHBoxLayout* line = row_layout(
        nullptr, {}, 12, {gain, named("best_change", new LineLabel(one_line(change.title)))});
    if (!change.question.empty())
      line->addWidget(button(tr("Try it"), "link", [this, change] { emit change_chosen(change); }));
    line->addStretch();
    card->addLayout(line);
  }
}

void OverviewPage::add_findings(QBoxLayout* parent) {
  QVBoxLayout* card = add_card(parent, overview().graph ? tr("FINDINGS, BY PREDICTED GAIN")
                                                        : tr("FINDINGS, BY TIME AT STAKE"));
  const std::vector<Finding>& findings = overview().findings;
  if (findings.empty() || findings[0].precedes_steps)
    card->addWidget(paragraph(tr("No known cause has 5 % of the time at stake."), "quiet"));
  for (const Finding& finding : findings) add_finding(card, finding);
  card->addStretch();
}

void OverviewPage::add_finding(QBoxLayout* card, const Finding& finding) {
  QHBoxLayout* line = row_layout(nullptr, {0, card->isEmpty() ? 0 : 8, 0, 0}, 10);
  card->addLayout(line);
  if (finding.precedes_steps) {
    line->addWidget(paragraph(one_line(finding.evidence), "quiet"), 1);
  } else {
    line->addWidget(paragraph(qt(finding.title), "title"), 1);
    line->addWidget(new LineLabel(qt(stake_of(overview(), finding)), "warning"));
    if (const std::string place = place_of(finding); !place.empty())
      card->addWidget(named("finding_place", paragraph(tr("Where: %1").arg(one_line(place)))));
    card->addWidget(paragraph(one_line(finding.evidence)));
    card->addWidget(paragraph(tr("Try: %1").arg(qt(finding.advice)), "quiet"));
    if (finding.gain)
      card->addWidget(named("finding_gain", paragraph(qt(gain_sentence(overview(), finding)))));
  }
  if (finding.events.empty() && !finding.when) return;
  const EventId event = finding.events.empty() ? kNoEvent : finding.events.front();
  const Interval around = finding.when ? *finding.when : overview().run().timeline->interval(event);
  const auto show = [this, event, around] {
    event == kNoEvent ? emit step_chosen(run_, around) : emit event_chosen(run_, event, around);
  };
  line->addWidget(button(tr("Show in timeline"), "link", show));
}

void OverviewPage::add_split(QBoxLayout* parent) {
  if (overview().parts().empty()) return;
  QVBoxLayout* card =
      add_card(parent, tr("WHERE THE TIME OF %1 GOES").arg(qt(focus_title(overview())).toUpper()));
  const std::size_t shown = std::min<std::size_t>(overview().gpus.size(), 64);
  for (const GpuOverview& gpu : std::span(overview().gpus).first(shown)) {
    card->addWidget(
        new LineLabel(one_line(gpu.name + (gpu.model.empty() ? "" : " · ") + gpu.model)));
    card->addWidget(split_view(parts_of(gpu.focus.split)));
  }
  if (shown < overview().gpus.size())
    card->addWidget(
        new LineLabel(tr("and %1 more GPUs").arg(overview().gpus.size() - shown), "quiet"));
  if (overview().host) card->addWidget(split_view(overview().parts()));
  if (overview().gpus.size() > 1)
    card->addWidget(new LineLabel(
        tr("On %1").arg(one_line(overview().gpus[overview().busiest_gpu].name)), "quiet"));
  add_table(card, "parts", part_grid(overview()));
}

void OverviewPage::add_classes(QBoxLayout* parent) {
  if (!overview().classes.empty())
    add_table(add_card(parent, tr("KERNEL CLASSES") + of_whole_run()), "kernel_classes",
              class_grid(overview()), {}, {"ns"}, [classes = overview().classes](std::size_t row) {
                return class_colour(classes[row].name);
              });
}

QString OverviewPage::of_whole_run() const {
  return overview().focus.steps > 0 ? tr(", IN THE WHOLE RUN") : QString();
}

void OverviewPage::add_steps(const std::string& step_range) {
  if (overview().steps.all.empty() && overview().step_range_choices.empty() && step_range.empty())
    return;
  const std::size_t gpu = overview().busiest_gpu;
  QVBoxLayout* card = add_card(
      own_, overview().gpus.size() > 1 ? tr("STEPS ON %1").arg(one_line(overview().gpus[gpu].name))
                                       : tr("STEPS"));
  QHBoxLayout* line = row_layout(nullptr, {}, 8);
  card->addLayout(line);
  line->addWidget(paragraph(overview().steps.all.empty()
                                ? tr("None was found. Choose the range that is one step.")
                                : one_line(steps_sentence(overview()))),
                  1);
  std::vector<std::string> ranges = overview().step_range_choices;
  if (!step_range.empty() && std::ranges::count(ranges, step_range) == 0)
    ranges.push_back(step_range);
  if (!ranges.empty()) {
    ranges.insert(ranges.begin(), "");
    auto* choice = named("step_range", new Choice);
    choice->setFixedWidth(280);
    for (const std::string& range : ranges)
      choice->addItem(range.empty() ? tr("Find steps automatically")
                                    : tr("Step: %1").arg(one_line(range)));
    choice->setCurrentIndex(
        static_cast<int>(std::ranges::find(ranges, step_range) - ranges.begin()));
    connect(choice, &QComboBox::activated, this, [this, ranges](int index) {
      emit step_range_chosen(ranges[static_cast<std::size_t>(index)]);
    });
    line->addWidget(choice);
  }
  if (overview().steps.all.empty()) return;
  const auto choose = [this](std::size_t step) {
    emit step_chosen(run_, overview().steps.all[step].window);
  };
  if (overview().steps.all.size() > 1 && !overview().parts().empty()) {
    auto* chart =
        new DrawingView([profile = profile_, run = run_](double width, double /*height*/) {
          return steps_chart(profile->runs[run], width);
        });
    chart->setObjectName("step_chart");
    chart->setAccessibleName(tr("Time of each step"));
    chart->on_choice(choose);
    card->addWidget(chart);
  }
  if (Grid kinds = step_kind_grid(overview()); !kinds.rows.empty())
    add_table(card, "step_kinds", std::move(kinds));
  add_table(card, "steps", step_grid(overview(), gpu), choose);
}

void OverviewPage::add_idle_time(QBoxLayout* parent) {
  if (overview().gpus.empty() || !overview().run().timeline) return;
  const GpuOverview& gpu = overview().gpus[overview().busiest_gpu];
  const std::vector<Gap> gaps = gpu.gaps.largest(kTopRows, overview().focus.windows);
  if (gaps.empty()) return;
  QVBoxLayout* card =
      add_card(parent, tr("LARGEST GAPS OF %1 IN %2")
                           .arg(one_line(gpu.name), qt(focus_title(overview())).toUpper()));
  if (const std::string note = gaps_sentence(gpu); !note.empty())
    card->addWidget(paragraph(qt(note), "quiet"));
  add_table(card, "gaps", gap_grid(cite(*overview().run().timeline, gaps)),
            [this, gaps](std::size_t row) { emit gap_chosen(run_, gaps[row]); });
}

void OverviewPage::add_top_rows() {
  const OpTable& table = overview().analysed->table;
  QBoxLayout* pair = add_pair(own_);
  const auto add = [&](const QString& title, const char* name,
                       const std::vector<const OpRow*>& rows) {
    if (rows.empty()) return;
    add_table(add_card(pair, title + of_whole_run()), name, top_row_grid(table, rows),
              [this, rows](std::size_t row) { emit row_chosen(*rows[row]); },
              {"gpu_self_ns", "cpu_self_ns"});
  };
  add(tr("TOP KERNELS AND COPIES"), "top_kernels", top_kernels(table, kTopRows));
  add(tr("TOP OPS"), "top_ops", top_ops(table, kTopRows));
}

}  // namespace warpsight
