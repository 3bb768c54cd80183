#include "views/pages/path/path_page.h"

#include <QButtonGroup>
#include <QSplitter>
#include <algorithm>
#include <functional>
#include <map>

#include "report/charts/time_charts.h"
#include "report/pages/path_report.h"
#include "report/tables/overview_grids.h"
#include "report/tables/path_grids.h"
#include "views/common/drawing_view.h"
#include "views/common/qt_text.h"
#include "views/common/widgets.h"
#include "views/tables/filter_box.h"
#include "views/tables/table_view.h"
#include "views/timeline/timeline_view.h"

namespace warpsight {

DrawnPath::DrawnPath(CriticalPath given, std::vector<ScenePtr> of_runs)
    : path(std::move(given)), scenes(std::move(of_runs)), events(scenes.size()) {
  const DependencyGraph& graph = *path.graph;
  for (const PathLink& link : path.chain.links) {
    if (link.node == kNoNode) continue;
    const GraphLane& lane = graph.lane_of(link.node);
    const GraphRun& run = graph.runs[lane.run];
    const EventId own = graph.nodes[link.node].event;
    if (lane.track == nullptr && own == kNoEvent) continue;
    // A loader's workers are drawn at the call that waits for them.
    const TrackId track =
        run.timeline().track_of(lane.track == nullptr ? own : *lane.track->events.begin());
    if (legs.empty() || legs.back().pane != lane.run || legs.back().track != track ||
        legs.back().span.end != link.span.begin)
      legs.push_back({lane.run, track, link.span});
    legs.back().span.end = link.span.end;
  }
  std::map<std::pair<std::size_t, TrackId>, std::vector<Interval>> by_track;
  for (const PathLeg& leg : legs) by_track[{leg.pane, leg.track}].push_back(leg.span);
  for (const auto& [place, spans] : by_track) {
    const GraphRun& run = graph.runs[place.first];
    for (const EventId event : run.timeline().track(place.second).events) {
      const Interval span{run.timeline().start(event) + run.offset,
                          run.timeline().end(event) + run.offset};
      if (covered_by(spans, span) > span.length() / 2) events[place.first].push_back(event);
    }
  }
}

PathPage::PathPage(Renderer renderer)
    : headline_(named("path_headline", paragraph({}, "title"))),
      notes_(named("path_notes", paragraph({}, "quiet"))),
      parts_(new DrawingView([this](double width, double /*height*/) {
        return drawn_ ? split_bar(parts_of(drawn_->path.parts), width) : Drawing();
      })),
      timeline_(named("path_timeline", new TimelineView(renderer))),
      tabs_(new QButtonGroup(this)),
      filter_(new FilterBox),
      hint_(named("path_hint", new LineLabel({}, "quiet"))),
      table_(named("path_table", new TableView)),
      body_(
          splitter_of(Qt::Vertical, timeline_, column_of({make_table_bar(), table_}), {560, 440})) {
  parts_->setAccessibleName(tr("Parts of the path"));
  column_layout(this, {}, 0,
                {column_layout(nullptr, {16, 10, 16, 6}, 6, {headline_, notes_, parts_}),
                 {body_, 1000},
                 {kStretch, 1}});
  (new TableMenu(this, [this] { return snapshot(); }))->attach_to(table_);
  table_->set_empty_text(tr("No row matches."));
  setFocusProxy(timeline_);
  connect(filter_, &FilterBox::changed, this, &PathPage::fill_table);
  connect(tabs_, &QButtonGroup::idClicked, this, &PathPage::fill_table);
  connect(table_, &TableView::row_chosen, this,
          [this](const TableModel::RowRef& place) { choose_row(place.row); });
  connect(timeline_, &TimelineView::selection_changed, this, &PathPage::explain_selection);
}

QWidget* PathPage::make_table_bar() {
  QWidget* bar = surface("panel");
  hint_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
  row_layout(bar, {10, 6, 10, 6}, 6,
             {tab_button(tabs_, tr("Kernels and calls"), "tab"),
              tab_button(tabs_, tr("Ops"), "tab"),
              tab_button(tabs_, tr("Layers"), "tab"),
              tab_button(tabs_, tr("Ranks"), "tab"),
              tab_button(tabs_, tr("Waits"), "tab"),
              {filter_, 1},
              {hint_, 3}});
  tabs_->button(Rows)->setChecked(true);
  return bar;
}

void PathPage::show_message(const QString& text) {
  drawn_.reset();
  headline_->setText(text);
  timeline_->clear();
  table_->show_data({}, {});
  for (QWidget* part : std::initializer_list<QWidget*>{notes_, parts_, body_}) part->hide();
}

void PathPage::show_path(std::shared_ptr<const DrawnPath> drawn) {
  drawn_ = std::move(drawn);
  const CriticalPath& path = drawn_->path;
  const DependencyGraph& graph = *path.graph;
  headline_->setText(one_line(path_headline(path)));
  QStringList notes;
  for (const std::string& note : path_notes(path)) notes << one_line(note);
  notes_->setText(notes.join(' '));
  notes_->setVisible(!notes.isEmpty());
  parts_->show();
  parts_->redraw();
  body_->show();

  graph.job ? timeline_->show_job(drawn_->scenes, *graph.job)
            : timeline_->show_run(drawn_->scenes[0]);
  for (std::size_t run = 0; run < graph.runs.size(); ++run) {
    timeline_->use_steps(*drawn_->scenes[run], {path.graph, &graph.runs[run].steps});
    timeline_->highlight(run, drawn_->events[run]);
  }
  timeline_->show_path({drawn_, &drawn_->legs});
  const std::vector<StepNodes>& marks = graph.measured().marks;
  const auto middle = std::find_if(marks.begin() + std::ssize(marks) / 2, marks.end(),
                                   std::mem_fn(&StepNodes::counts));
  if (middle != marks.end())
    timeline_->viewport().frame({graph.nodes[middle->begin].time, graph.nodes[middle->finish].time},
                                0.85);

  tabs_->button(Layers)->setVisible(!path.layers.empty());
  tabs_->button(Ranks)->setVisible(!path.ranks.empty());
  tabs_->button(Waits)->setVisible(!path.waits.empty());
  if (tabs_->checkedButton()->isHidden()) tabs_->button(Rows)->setChecked(true);
  fill_table();
  explain_selection();
}

const std::vector<PathRow>& PathPage::rows() const {
  const CriticalPath& path = drawn_->path;
  const int tab = tabs_->checkedId();
  return tab == Ops      ? path.ops
         : tab == Layers ? path.layers
         : tab == Ranks  ? path.ranks
                         : path.rows;
}

void PathPage::fill_table() {
  if (!drawn_) return;
  const bool shows_waits = tabs_->checkedId() == Waits;
  TableData content = table_data(for_people(
      shows_waits ? path_wait_grid(drawn_->path) : path_row_grid(drawn_->path, rows(), "Name")));
  if (!shows_waits) {
    const std::shared_ptr<const std::vector<PathRow>> list(drawn_, &rows());
    content.full_name = [list](std::size_t row) { return (*list)[row].name; };
    content.target = [list](std::size_t row) { return (*list)[row].target; };
    content.show_only([&](std::size_t row) {
      return filter_->filter().accepts((*list)[row].name) ||
             filter_->filter().accepts((*list)[row].short_name);
    });
  }
  content.bar_keys = {"ns"};
  content.narrow_keys = {"kind", "source"};
  filter_->setEnabled(!shows_waits);
  table_->show_data(std::move(content), "ns");
}

void PathPage::choose_row(std::size_t row) {
  if (!drawn_) return;
  const Pick example = tabs_->checkedId() == Waits
                           ? Pick{drawn_->path.waits[row].run, drawn_->path.waits[row].example}
                           : Pick{rows()[row].run.value_or(0), rows()[row].example};
  if (example.event != kNoEvent) timeline_->selection().reveal(example);
}

void PathPage::explain_selection() {
  const std::optional<Pick> pick = timeline_->state().selected;
  if (!drawn_ || !pick)
    return hint_->setText(
        tr("Right-click a row or an event to see what making it faster would gain."));
  const bool is_on_path = std::ranges::binary_search(drawn_->events[pick->pane], pick->event);
  hint_->setText((is_on_path ? tr("On the path. ") : tr("Mostly off the path. ")) +
                 one_line(wait_after_launch(*drawn_->path.graph, pick->pane, pick->event).words));
}

TableSnapshot PathPage::snapshot() const {
  return snapshot_of(*table_);
}

}  // namespace warpsight
