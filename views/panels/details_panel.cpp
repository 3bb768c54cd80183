#include "views/panels/details_panel.h"

#include <QGridLayout>
#include <QPlainTextEdit>
#include <QScrollBar>
#include <algorithm>

#include "analysis/event_facts.h"
#include "analysis/names/short_name.h"
#include "analysis/notes.h"
#include "analysis/overview/gaps.h"
#include "analysis/tables/op_columns.h"
#include "analysis/track_names.h"
#include "analysis/units.h"
#include "views/panels/histogram_chart.h"
#include "views/qt_text.h"
#include "views/theme.h"
#include "views/widgets.h"

namespace warpsight {
namespace {

constexpr std::size_t kMostFacts = 60;
constexpr std::size_t kMostLinks = 8;

std::vector<Attribute> facts_of_run(const AnalysedRun& analysed) {
  const Totals& totals = analysed.totals;
  std::vector<Attribute> facts;
  for (const auto& [name, time] :
       {std::pair("Wall time", totals.wall), std::pair("Step time", step_time(analysed.steps)),
        std::pair("GPU time", totals.gpu_time), std::pair("GPU busy", totals.gpu_busy),
        std::pair("Self CPU time", totals.cpu_self)}) {
    if (time) facts.push_back({name, format_duration(*time)});
  }
  for (const auto& [name, kind] :
       {std::pair("Kernels", Kind::Kernel), std::pair("Copies", Kind::Memcpy),
        std::pair("Ops", Kind::Op), std::pair("CUDA calls", Kind::Api)}) {
    if (totals.of(kind).count > 0) facts.push_back({name, format_count(*totals.of(kind).count)});
  }
  return facts;
}

}  // namespace

DetailsPanel::DetailsPanel() {
  QWidget* page = surface("panel");
  QVBoxLayout* outer = column_layout(page, {14, 10, 14, 12});
  content_ = column_layout(nullptr, {}, 3);
  outer->addLayout(content_);
  outer->addStretch();
  setWidget(page);
  setWidgetResizable(true);
  setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  setMinimumWidth(260);
}

void DetailsPanel::begin(std::string_view title, std::string_view subtitle,
                         std::string_view full_name) {
  clear_layout(content_);
  verticalScrollBar()->setValue(0);
  auto* heading = new LineLabel(one_line(title), "title");
  heading->setObjectName("details_title");
  content_->addWidget(heading);
  QHBoxLayout* line = row_layout(nullptr, {}, 8);
  line->addWidget(new LineLabel(one_line(subtitle), "quiet"));
  content_->addLayout(line);
  if (full_name.empty()) return;
  auto* full = new QPlainTextEdit(qt(full_name));
  full->setReadOnly(true);
  full->setFixedHeight(130);
  full->hide();
  line->addWidget(button(
      tr("full name ▸"), [full] { full->setVisible(full->isHidden()); }, "link"));
  line->addStretch();
  content_->addWidget(full);
}

void DetailsPanel::add_section(const QString& title) {
  content_->addWidget(new LineLabel(title.toUpper(), "section"));
}

void DetailsPanel::add_facts(std::span<const Attribute> facts) {
  auto* grid = new QGridLayout;
  grid->setHorizontalSpacing(10);
  grid->setVerticalSpacing(3);
  grid->setColumnStretch(1, 1);
  for (const Attribute& fact : facts.first(std::min(facts.size(), kMostFacts))) {
    auto* name = new LineLabel(one_line(fact.name), "quiet");
    name->setFixedWidth(126);
    const int row = grid->rowCount();
    grid->addWidget(name, row, 0);
    grid->addWidget(new LineLabel(one_line(fact.text)), row, 1);
  }
  content_->addLayout(grid);
  if (facts.size() > kMostFacts)
    content_->addWidget(new LineLabel(tr("and %1 more").arg(facts.size() - kMostFacts), "quiet"));
}

void DetailsPanel::add_events(const Scene& scene, const QString& title,
                              std::span<const EventId> events, bool as_chain) {
  if (events.empty()) return;
  add_section(title);
  const std::size_t shown = std::min(events.size(), kMostLinks);
  auto* more = events.size() > shown
                   ? new LineLabel(tr("%1 more").arg(events.size() - shown), "quiet")
                   : nullptr;
  if (more != nullptr && as_chain) content_->addWidget(more);
  int indent = 0;
  for (const EventId event : as_chain ? events.last(shown) : events.first(shown)) {
    QHBoxLayout* line = row_layout(nullptr, {indent, 0, 0, 0}, 6);
    line->addWidget(link(one_line(scene.label(event)), viewport()->width() - 125 - indent,
                         [this, event] { emit event_chosen(event); }));
    line->addStretch();
    line->addWidget(new LineLabel(qt(format_duration(scene.timeline().duration(event))), "quiet"));
    content_->addLayout(line);
    if (as_chain) indent += 8;
  }
  if (more != nullptr && !as_chain) content_->addWidget(more);
}

void DetailsPanel::add_spread(const Scene& scene, EventId event) {
  const Timeline& timeline = scene.timeline();
  const std::vector<EventId> all =
      events_of_row(timeline, row_name(timeline.name(event)), timeline.kind(event));
  if (all.size() < 2 || timeline.has_flag(event, kInstant)) return;
  add_section(tr("All %1 events of this name").arg(qt(format_count(std::ssize(all)))));
  content_->addWidget(new HistogramChart(duration_histogram(timeline, all, 32),
                                         timeline.duration(event), scene.colour(event)));
  const auto position = std::ranges::find(all, event);
  const auto duration = [&](EventId each) { return timeline.duration(each); };
  QHBoxLayout* line = row_layout(nullptr, {0, 4, 0, 0}, 6);
  const auto add_jump = [&](const QString& title, EventId target) {
    QPushButton* jump = button(title, [this, target] { emit event_chosen(target); });
    jump->setEnabled(target != event);
    line->addWidget(jump);
  };
  add_jump(tr("Previous"),
           position == all.begin() || position == all.end() ? event : *(position - 1));
  add_jump(tr("Next"), all.end() - position < 2 ? event : *(position + 1));
  add_jump(tr("Longest"), *std::ranges::max_element(all, {}, duration));
  line->addStretch();
  content_->addLayout(line);
}

void DetailsPanel::show_event(const Scene& scene, EventId event) {
  const Timeline& timeline = scene.timeline();
  const Kind kind = timeline.kind(event);
  const EventFacts facts = facts_of(timeline, event);
  begin(scene.label(event), kind_name(kind), demangle(timeline.name(event)));
  add_section(is_gpu_work(kind) ? tr("This launch") : tr("This event"));
  add_facts(facts.main);
  add_events(scene, is_gpu_work(kind) ? tr("Launched by") : tr("Inside"), facts.callers, true);
  add_events(scene, tr("Launches"), scene.work_of(event), false);
  std::vector<EventId> linked;
  for (const Flow& flow : scene.flows_at(event))
    linked.push_back(flow.from == event ? flow.to : flow.from);
  add_events(scene, tr("Linked to"), linked, false);
  add_spread(scene, event);
  if (facts.arguments.empty()) return;
  add_section(tr("Arguments"));
  add_facts(facts.arguments);
}

void DetailsPanel::show_gap(const Scene& scene, const Gap& gap) {
  const Timeline& timeline = scene.timeline();
  begin("GPU idle for " + format_duration(gap.span.length()), cause_title(gap.cause));
  content_->addSpacing(6);
  content_->addWidget(paragraph(one_line(describe(timeline, gap))));
  const auto add_chain = [&](const QString& title, EventId event) {
    if (event == kNoEvent) return;
    std::vector<EventId> chain = facts_of(timeline, event).callers;
    chain.push_back(event);
    add_events(scene, title, chain, true);
  };
  add_chain(tr("Host work behind it"), host_work_behind(timeline, gap));
  add_chain(tr("Ended by"), gap.next);
}

void DetailsPanel::show_row(const OpRow& row) {
  begin(row.short_name, kind_name(row.kind), demangle(row.name));
  std::vector<Attribute> facts;
  for (const ColumnOf<OpRow>& column : op_columns({})) {
    const Cell cell = column.value(row);
    const std::string& key = column.heading.key;
    if (cell != Cell() && !key.ends_with("name") && key != "kind")
      facts.push_back({column.heading.title, format_cell(cell, column.heading.unit)});
  }
  facts.insert(facts.end(), row.attributes.begin(), row.attributes.end());
  add_section(tr("This row"));
  add_facts(facts);
}

void DetailsPanel::show_run(const AnalysedRun& analysed) {
  const Run& run = *analysed.run;
  begin(run.label, run.format);
  if (const std::vector<Attribute> totals = facts_of_run(analysed); !totals.empty()) {
    add_section(tr("Totals"));
    add_facts(totals);
  }
  const std::vector<ProcessId> gpus =
      run.timeline ? gpus_of(*run.timeline) : std::vector<ProcessId>();
  if (!gpus.empty()) add_section(tr("Devices"));
  for (const ProcessId id : gpus) {
    const Process& gpu = run.timeline->processes[index_of(id)];
    content_->addWidget(new LineLabel(one_line(gpu_name(gpu) + "  " + device_model(run, gpu))));
  }
  if (!analysed.steps.empty()) {
    std::vector<Attribute> steps;
    for (const Step& step :
         std::span(analysed.steps).first(std::min<std::size_t>(analysed.steps.size(), 12))) {
      steps.push_back({"Step " + std::to_string(step.number),
                       format_duration(step.span.length()) + (step.partial ? ", partial" : "")});
    }
    add_section(steps.size() < analysed.steps.size()
                    ? tr("First of %1 steps").arg(analysed.steps.size())
                    : tr("Steps"));
    add_facts(steps);
  }
  if (!run.diagnostics.all().empty()) add_section(tr("Diagnostics"));
  for (const Diagnostic& diagnostic : run.diagnostics.all())
    content_->addWidget(paragraph(qt(describe(diagnostic))));
  if (!run.timeline) return;
  add_section(tr("Getting around"));
  add_facts(std::vector<Attribute>{{"Click", "Details, launch arrows"},
                                   {"Click a GPU gap", "Why it is idle"},
                                   {"Drag", "Select a range"},
                                   {"W S, Ctrl+wheel", "Zoom"},
                                   {"A D, Shift+drag", "Pan"},
                                   {"F", "Focus the selection"},
                                   {"?", "All keys"}});
}

}  // namespace warpsight
