#include "views/pages/run/details_panel.h"

#include <QApplication>
#include <QClipboard>
#include <QScrollBar>
#include <algorithm>

#include "analysis/findings/host_gap_text.h"
#include "analysis/gpu/gaps.h"
#include "analysis/index/arguments.h"
#include "analysis/index/gpu_activity.h"
#include "analysis/index/origin.h"
#include "analysis/index/python_stacks.h"
#include "analysis/index/track_names.h"
#include "analysis/kernels/event_facts.h"
#include "analysis/kernels/event_peers.h"
#include "analysis/names/indented_name.h"
#include "analysis/names/kernel_classes.h"
#include "analysis/names/library_frames.h"
#include "analysis/names/short_name.h"
#include "analysis/path/critical_path.h"
#include "analysis/python/stretch_facts.h"
#include "analysis/run/notes.h"
#include "base/text.h"
#include "base/units.h"
#include "report/charts/duration_charts.h"
#include "report/tables/kernel_grids.h"
#include "report/tables/op_columns.h"
#include "views/common/code_box.h"
#include "views/common/drawing_view.h"
#include "views/common/fact_grid.h"
#include "views/common/large_work.h"
#include "views/common/qt_text.h"
#include "views/common/stack_view.h"
#include "views/common/widgets.h"

namespace warpsight {
namespace {

constexpr std::size_t kMostShapes = 6;
constexpr std::size_t kMostLinks = 8;

std::vector<Attribute> facts_of_run(const AnalysedRun& analysed) {
  const Totals& totals = analysed.totals;
  std::vector<Attribute> facts;
  for (const auto& [name, time] :
       {std::pair("Wall time", totals.wall), std::pair("Step time", analysed.steps.mean),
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

DetailsPanel::DetailsPanel() : task_(new BackgroundTask(this)) {
  QWidget* page = surface("panel");
  content_ = sections_ = column_layout(nullptr, {}, 3);
  column_layout(page, {14, 10, 14, 12}, 0, {content_, kStretch});
  scroll_vertically(this, page);
  setMinimumWidth(260);
}

void DetailsPanel::begin(std::string_view title, std::string_view subtitle,
                         std::string_view full_name) {
  task_->cancel();
  clear_layout(sections_);
  verticalScrollBar()->setValue(0);
  QHBoxLayout* line = row_layout(nullptr, {}, 8, {new LineLabel(one_line(subtitle), "quiet")});
  add_items(content_, {named("details_title", new LineLabel(one_line(title), "title")), line});
  if (full_name.empty()) return;
  auto* full = new CodeBox("details_full_name", 14);
  full->set_code(indented_name(full_name, 40));
  full->hide();
  const auto unfold = [full] { full->setVisible(full->isHidden()); };
  add_items(line, {button(tr("full name ▸"), "link", unfold), kStretch});
  content_->addWidget(full);
}

void DetailsPanel::add_section(const QString& title) {
  content_->addWidget(new LineLabel(title.toUpper(), "section"));
}

void DetailsPanel::add_facts(std::span<const Attribute> facts) {
  content_->addLayout(fact_grid(facts));
}

void DetailsPanel::add_link(std::string_view name, int width, int indent, std::string_view figures,
                            EventId event) {
  QPushButton* go =
      link(one_line(name), width - indent, [this, event] { emit event_chosen(event); });
  auto* label = new LineLabel(qt(figures), "quiet");
  content_->addLayout(row_layout(nullptr, {indent, 0, 0, 0}, 6, {go, kStretch, label}));
}

void DetailsPanel::clear() {
  begin({}, {});
  launches_.reset();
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
    add_link(scene.label(event), viewport()->width() - 125, indent,
             format_duration(scene.timeline().duration(event)), event);
    if (as_chain) indent += 8;
  }
  if (more != nullptr && !as_chain) content_->addWidget(more);
}

void DetailsPanel::add_origin(const Origin& origin) {
  if (origin.modules.empty() && !origin.model_line) return;
  add_section(origin.is_backward ? tr("Backward of") : tr("In the model"));
  // A path is one long word. Spaces of no width let it wrap.
  if (QString path = one_line(origin.label()); !path.isEmpty())
    content_->addWidget(
        named("details_module", paragraph(path.replace('.', QStringLiteral(u".\u200B")))));
  for (const std::optional<SourceLine>& line :
       {origin.model_line, origin.line == origin.model_line ? std::nullopt : origin.line}) {
    if (line) content_->addWidget(new LineLabel(one_line(short_text(*line)), "quiet"));
  }
}

void DetailsPanel::add_stack(const std::vector<std::string>& frames) {
  auto* stack = new StackView;
  stack->set_frames(frames);
  content_->addWidget(stack);
}

void DetailsPanel::add_python(const StretchFacts& facts) {
  if (facts.text.empty() && facts.stack.empty()) return;
  add_section(facts.is_python ? tr("What Python did") : tr("What the thread did"));
  if (!facts.text.empty())
    content_->addWidget(named("python_text", paragraph(one_line(facts.text))));
  add_facts(facts.totals);
  if (facts.lines.size() > 1) {
    add_section(tr("By line"));
    for (const Attribute& line : facts.lines) {
      content_->addLayout(row_layout(
          nullptr, {}, 8,
          {{new LineLabel(one_line(line.text)), 1}, new LineLabel(qt(line.name), "quiet")}));
    }
  }
  add_stack(facts.stack);
}

// Finding an event's peers takes a pass over the run, so their sections are filled in later.
void DetailsPanel::find_peers(const Scene& scene, EventId event) {
  if (scene.timeline().has_flag(event, kInstant | kUntimed)) return;
  const RunPtr& run = scene.shared_run();
  if (!launches_ || launches_->run() != run) launches_ = std::make_shared<LazyLaunchIndex>(run);
  start_unless_quick(
      task_, scene.timeline().size() <= kFewEvents,
      [this, launches = launches_, event, colour = scene.colour(event)](Progress& progress) {
        return
            [this, colour, found = share_large(peers_of(*launches, event, progress.stop_token()))] {
              content_ = launch_place_;
              if (found->launch) add_launch(*found);
              content_ = spread_place_;
              if (found->all.size() > 1) add_spread(found, colour);
              content_ = sections_;
            };
      });
}

void DetailsPanel::add_launch(const EventPeers& peers) {
  std::vector<Attribute> facts = use_of_gpu(*peers.launch);
  // Most kernels have no rate, and the drill-down says why.
  if (!peers.launch->flop_rate) facts.pop_back();
  add_facts(facts);
  QHBoxLayout* line = row_layout(nullptr, {0, 4, 0, 0}, 6);
  line->addWidget(button(tr("Open drill-down"),
                         [this, name = std::string(peers.run->timeline->name(peers.event))] {
                           emit kernel_wanted(name);
                         }));
  if (const QString command = qt(peers.launch->ncu_command); !command.isEmpty()) {
    QPushButton* copy =
        button(tr("Copy ncu command"), [command] { QApplication::clipboard()->setText(command); });
    copy->setToolTip(plain_tooltip(command + "\n\n" + qt(kNcuAdvice)));
    line->addWidget(copy);
  }
  line->addStretch();
  content_->addLayout(line);
}

void DetailsPanel::add_spread(const std::shared_ptr<const EventPeers>& peers, QRgb colour) {
  const QString count = qt(format_count(std::ssize(peers->all)));
  add_section(
      (peers->launch ? tr("All %1 launches") : tr("All %1 events of this name")).arg(count));
  auto* chart = new DrawingView([peers, colour](double width, double /*height*/) {
    const std::size_t own = peers->histogram.bin_of(peers->run->timeline->duration(peers->event));
    return histogram_chart(peers->histogram, colour, own, width, 96);
  });
  chart->setObjectName("histogram");
  chart->setAccessibleName(tr("Calls by duration"));
  chart->on_choice(
      [this, peers](std::size_t bin) { emit event_chosen(peers->longest_in_bin[bin]); });
  content_->addWidget(chart);
  QHBoxLayout* line = row_layout(nullptr, {0, 4, 0, 0}, 6);
  for (const auto& [title, target] :
       {std::pair(tr("Previous"), peers->previous), std::pair(tr("Next"), peers->next),
        std::pair(tr("Longest"), peers->longest)}) {
    QPushButton* jump = button(title, [this, event = target] { emit event_chosen(event); });
    jump->setEnabled(target != peers->event);
    line->addWidget(jump);
  }
  line->addStretch();
  content_->addLayout(line);
  if (peers->shapes.size() < 2) return;
  add_section(tr("By launch shape: calls, median"));
  const auto columns = pick(variant_columns(), {"grid", "input_shapes", "gpu"});
  for (const KernelVariant& shape :
       std::span(peers->shapes).first(std::min(peers->shapes.size(), kMostShapes))) {
    const auto known = std::ranges::find_if(
        columns, [&](const auto& column) { return column.value(shape) != Cell(); });
    add_link(
        format_cell(known->value(shape), Unit::Text), viewport()->width() - 170, 0,
        format_count(std::ssize(shape.events)) + " × " + format_duration(*shape.durations.median),
        shape.typical);
  }
  if (peers->shapes.size() > kMostShapes)
    content_->addWidget(new LineLabel(
        tr("%1 more in the drill-down").arg(peers->shapes.size() - kMostShapes), "quiet"));
}

void DetailsPanel::show_event(const Scene& scene, EventId event, Nanos zero,
                              const Overview* overview) {
  const Timeline& timeline = scene.timeline();
  const Kind kind = timeline.kind(event);
  EventFacts facts = facts_of(timeline, event, zero);
  begin(scene.label(event), scene.class_of(event), demangle(timeline.name(event)));
  add_section(is_gpu_work(kind) ? tr("This launch") : tr("This event"));
  add_facts(facts.main);
  content_->addLayout(launch_place_ = column_layout(nullptr, {}, 3));
  add_wait(scene, event, overview);
  add_origin(OriginFinder(timeline).of(event));
  add_events(scene, is_gpu_work(kind) ? tr("Launched by") : tr("Inside"), facts.callers, true);
  add_events(scene, tr("Launches"), scene.work_of(event), false);
  std::vector<EventId> linked;
  for (const Flow& flow : scene.flows_at(event))
    linked.push_back(flow.from == event ? flow.to : flow.from);
  add_events(scene, tr("Linked to"), linked, false);
  PythonStacks stacks(timeline);
  if (const CallSiteId site = stacks.of(event); site != kNoCallSite) {
    add_stack(stacks.table().frames(site));
    std::erase_if(facts.arguments, [](const Attribute& each) {
      return to_lower(each.name) == to_lower(kCallStackKey);
    });
  }
  if (kind == Kind::Range && !timeline.samples.empty()) {
    StretchFacts python =
        facts_of_stretch(PythonIndex(timeline), timeline.track(timeline.track_of(event)).thread,
                         timeline.interval(event));
    python.stack.clear();  // It would be taken for the range's own.
    add_python(python);
  }
  content_->addLayout(spread_place_ = column_layout(nullptr, {}, 3));
  if (!facts.arguments.empty()) {
    add_section(tr("Arguments"));
    add_facts(facts.arguments);
  }
  find_peers(scene, event);
}

void DetailsPanel::show_gap(const Scene& scene, const Gap& gap, std::optional<ThreadId> main,
                            const Overview* overview) {
  const Timeline& timeline = scene.timeline();
  begin("GPU idle for " + format_duration(gap.span.length()), cause_title(gap.cause));
  content_->addSpacing(6);
  content_->addWidget(paragraph(one_line(describe(timeline, gap))));
  add_chain(scene, tr("Host work behind it"), host_work_behind(timeline, gap));
  add_chain(scene, tr("Ended by"), gap.next);
  add_wait(scene, gap.next, overview);
  if (!gap.thread || gap.cause == GapCause::Queued) return;
  const PythonIndex index(timeline);
  add_python(facts_of_stretch(index, index.answering_for(*gap.thread, main.value_or(*gap.thread)),
                              gap.span));
}

void DetailsPanel::show_samples(const Scene& scene, const SampledCall& call, Nanos zero) {
  const PythonIndex index(scene.timeline());
  begin(call.label, "Samples of " + sampled_thread_caption(index, call.thread).name);
  add_section(tr("This stretch"));
  add_facts(std::vector<Attribute>{{"Start", format_time(call.time.begin - zero, 1000)},
                                   {"Length", "about " + format_duration(call.time.length())}});
  add_python(facts_of_stretch(index, call.thread, call.time));
}

void DetailsPanel::show_host_gap(const Scene& scene, const Overview& overview, const HostGap& gap) {
  begin("No op for " + format_duration(gap.span.length()), "Gap of the host");
  content_->addSpacing(6);
  for (const std::string& fact : describe(overview, gap))
    content_->addWidget(paragraph(one_line(fact)));
  add_python(facts_of_stretch(PythonIndex(scene.timeline()), gap.thread, gap.span));
  add_chain(scene, tr("Inside"), gap.around);
  add_chain(scene, tr("Follows"), gap.before);
  add_chain(scene, tr("Ended by"), gap.after);
}

void DetailsPanel::add_wait(const Scene& scene, EventId work, const Overview* overview) {
  if (overview == nullptr || !overview->graph) return;
  const LaunchWait wait = wait_after_launch(*overview->graph, overview->place_in_graph, work);
  if (wait.words.empty()) return;
  add_section(tr("Before it started"));
  content_->addWidget(named("launch_wait", paragraph(one_line(wait.words))));
  if (wait.awaited != kNoEvent) add_link(scene.label(wait.awaited), 280, 0, {}, wait.awaited);
}

void DetailsPanel::add_chain(const Scene& scene, const QString& title, EventId event) {
  if (event == kNoEvent) return;
  std::vector<EventId> chain = facts_of(scene.timeline(), event).callers;
  chain.push_back(event);
  add_events(scene, title, chain, true);
}

void DetailsPanel::show_row(const OpRow& row) {
  begin(row.short_name, kind_name(row.kind), demangle(row.name));
  std::vector<Attribute> facts;
  for (const ColumnOf<OpRow>& column : op_columns({})) {
    const Cell cell = column.value(row);
    const std::string& key = column.heading.key;
    if (cell != Cell() && !key.ends_with("name") && key != "kind" && cell != Cell(row.stack))
      facts.push_back({column.heading.title, format_cell(cell, column.heading.unit)});
  }
  facts.insert(facts.end(), row.attributes.begin(), row.attributes.end());
  add_section(tr("This row"));
  add_facts(facts);
  add_stack(frames_in(row.stack));
  if (row.kind != Kind::Kernel || !row.work.empty()) return;
  content_->addSpacing(6);
  content_->addWidget(
      button(tr("Open drill-down"), [this, name = row.name] { emit kernel_wanted(name); }), 0,
      Qt::AlignLeft);
}

void DetailsPanel::show_run(const AnalysedRun& analysed) {
  const Run& run = *analysed.run;
  begin(run.label, run.format);
  launches_ = analysed.launches;
  if (const std::vector<Attribute> totals = facts_of_run(analysed); !totals.empty()) {
    add_section(tr("Totals"));
    add_facts(totals);
  }
  const std::vector<ProcessId> gpus =
      run.timeline ? gpus_of(*run.timeline) : std::vector<ProcessId>();
  if (!gpus.empty()) add_section(tr("Devices"));
  for (const ProcessId id : std::span(gpus).first(std::min<std::size_t>(gpus.size(), 16))) {
    const Process& gpu = run.timeline->processes[index_of(id)];
    content_->addWidget(new LineLabel(one_line(gpu_name(gpu) + "  " + device_model(run, gpu))));
  }
  if (gpus.size() > 16)
    content_->addWidget(new LineLabel(tr("and %1 more").arg(gpus.size() - 16), "quiet"));
  if (const std::vector<Step>& all = analysed.steps.all; !all.empty()) {
    std::vector<Attribute> steps;
    for (const Step& step : std::span(all).first(std::min<std::size_t>(all.size(), 12))) {
      steps.push_back({"Step " + std::to_string(step.number),
                       format_duration(step.time()) +
                           (step.is_slow()     ? ", slow"
                            : step.is_steady() ? ""
                                               : ", " + std::string(state_name(step.state)))});
    }
    add_section(steps.size() < all.size() ? tr("First of %1 steps").arg(all.size()) : tr("Steps"));
    add_facts(steps);
  }
  if (!run.diagnostics.all().empty()) add_section(tr("Diagnostics"));
  for (const Diagnostic& diagnostic : run.diagnostics.all()) {
    // A kernel's name is one long word. Spaces of no width let it wrap.
    QString text = qt(describe(diagnostic));
    text.replace("::", QStringLiteral(u"::\u200B")).replace('<', QStringLiteral(u"<\u200B"));
    content_->addWidget(paragraph(text));
  }
  if (!run.timeline) return;
  add_section(tr("Getting around"));
  add_facts(std::vector<Attribute>{{"Click", "Details, launch arrows"},
                                   {"Click a gap", "What is known of it"},
                                   {"Drag", "Select a range"},
                                   {"W S, Ctrl+wheel", "Zoom"},
                                   {"A D, Shift+drag", "Pan"},
                                   {"F", "Focus the selection"},
                                   {"?", "All keys"}});
}

}  // namespace warpsight
