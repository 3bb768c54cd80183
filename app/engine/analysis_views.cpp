#include "app/engine/analysis_views.h"

#include "analysis/findings/profile_overview.h"
#include "analysis/layers/layers.h"
#include "analysis/path/critical_path.h"
#include "analysis/roofline/roofline.h"
#include "analysis/run/digest.h"
#include "report/tables/layer_columns.h"
#include "report/tables/op_columns.h"

namespace warpsight {
namespace {

using ViewKeys = std::vector<std::string>;

// One run, as a view sees it.
struct ViewedRun {
  AnalysedRunPtr analysed() const { return session.analysed(all[index], stop); }
  std::shared_ptr<const ProfileOverview> profile() const {
    return session.overview(all, step_range, stop);
  }
  const Timeline& timeline() const { return *all[index]->timeline; }
  Cell id_of(EventId event) const {
    return event == kNoEvent ? Cell() : static_cast<std::int64_t>(first_event + index_of(event));
  }
  void add(std::vector<Cell> row) const {
    row.insert(row.begin(), static_cast<std::int64_t>(index));
    sink(row);
  }
  template <class Row>
  void add(const std::vector<ColumnOf<Row>>& columns, const Row& row) const {
    std::vector<Cell> cells;
    cells.reserve(columns.size() + 1);
    for (const ColumnOf<Row>& column : columns) cells.push_back(column.value(row));
    add(std::move(cells));
  }

  const std::vector<RunPtr>& all;
  Session& session;
  const std::string& step_range;
  std::stop_token stop;
  const db::ComputedView::Sink& sink;
  const ViewKeys& keys;
  std::size_t index = 0;
  std::size_t first_event = 0;
};

void add_step_rows(const ViewedRun& run) {
  for (const Step& step : steps_of(*run.analysed(), run.step_range).all) {
    run.add({step.number, std::string(state_name(step.state)),
             text_or_unknown(std::string(step_kind_name(step.load.kind))), to_cell(step.load.batch),
             to_cell(step.load.tokens), origin_of(*run.all[run.index]) + step.span.begin,
             step.span.length(), origin_of(*run.all[run.index]) + step.span.end, step.span.begin,
             step.time(), step.pause, step.excess, to_cell(step.gpu_time)});
  }
}

void add_gap_rows(const ViewedRun& run) {
  if (!run.all[run.index]->timeline) return;
  const auto profile = run.profile();
  for (const GpuOverview& gpu : profile->runs[run.index].gpus) {
    const Timeline& timeline = run.timeline();
    for (std::size_t i = 0; i < gpu.gaps.size(); ++i) {
      const Gap gap = gpu.gaps[i];
      run.add({to_cell(timeline.processes[index_of(gpu.process)].device),
               std::string(cause_code(gap.cause)), timeline.origin + gap.span.begin,
               gap.span.length(), timeline.origin + gap.span.end, gap.span.begin,
               run.id_of(gap.next), run.id_of(gap.culprit)});
    }
  }
}

void add_finding_rows(const ViewedRun& run) {
  const auto profile = run.profile();
  const Overview& overview = profile->runs[run.index];
  for (const Finding& finding : overview.findings) {
    const SourceLine where = finding.where.value_or(SourceLine());
    run.add({std::string(finding_code(finding.code)), finding.title, finding.at_stake,
             finding.out_of, to_cell(overview.in_a_step(finding)), to_cell(finding.gain),
             text_or_unknown(where.function), text_or_unknown(where.file),
             where.line > 0 ? Cell(std::int64_t{where.line}) : Cell(),
             text_or_unknown(finding.layer), finding.evidence, finding.advice});
  }
}

void add_layer_rows(const ViewedRun& run) {
  const RunPtr& own = run.all[run.index];
  if (!own->timeline) return;
  const Layers layers = layers_of(own, steps_of(*run.analysed(), run.step_range),
                                  roofline_of(*own, {}, run.stop), std::nullopt, run.stop);
  const LayerColumns columns = pick(exact_layer_columns(layers.modules), run.keys);
  for (const LayerTree::Index layer : largest_layers(layers.modules, layers.measure, SIZE_MAX)) {
    if (layers.modules[layer].type == Layer::kModule) run.add(columns, layer);
  }
}

void add_op_table_rows(const ViewedRun& run) {
  const AnalysedRunPtr analysed = run.analysed();
  const auto columns = pick(op_columns(analysed->table), run.keys);
  for (const OpRow& row : analysed->table.rows) run.add(columns, row);
}

// The ranks of a job share one path, which is listed under the first of them.
void add_path_rows(const ViewedRun& run) {
  const auto profile = run.profile();
  const Overview& overview = profile->runs[run.index];
  if (!overview.graph || overview.place_in_graph != 0) return;
  const CriticalPath path = critical_path(overview.graph, false, run.stop);
  for (const PathRow& row : path.rows) {
    run.add({to_cell(path.rank_of(row.run)), row.name, row.short_name,
             row.kind ? Cell(std::string(kind_name(*row.kind))) : Cell(), row.time,
             row.total ? Cell(*row.total - row.time) : Cell(), to_cell(row.slack)});
  }
}

}  // namespace

std::vector<db::ComputedView> analysis_views(const RunSource& runs, Session& session,
                                             const std::string& step_range) {
  const auto view = [&](const char* name, void (*add_rows)(const ViewedRun&), ViewKeys keys) {
    const auto fill = [runs, &session, step_range, add_rows, keys](
                          const db::ComputedView::Sink& sink, Progress& progress) {
      const std::vector<RunPtr> all = runs(progress);
      progress.begin("Analysing");
      for (ViewedRun run{all, session, step_range, progress.stop_token(), sink, keys};
           run.index < all.size(); ++run.index) {
        add_rows(run);
        run.first_event += all[run.index]->timeline ? run.timeline().size() : 0;
      }
    };
    keys.insert(keys.begin(), "run");
    return db::ComputedView{{name, std::move(keys)}, fill};
  };
  return {view("steps", add_step_rows,
               {"number", "state", "kind", "batch", "tokens", "start_ns", "duration_ns", "end_ns",
                "offset_ns", "time_ns", "pause_ns", "excess_ns", "gpu_time_ns"}),
          view("gaps", add_gap_rows,
               {"device", "cause", "start_ns", "duration_ns", "end_ns", "offset_ns", "next_id",
                "culprit_id"}),
          view("findings", add_finding_rows,
               {"code", "title", "ns", "out_of_ns", "step_ns", "gain_ns", "function", "file",
                "line", "layer", "message", "advice"}),
          view("layers", add_layer_rows,
               {"path", "class", "calls", "cpu_total_ns", "gpu_total_ns", "backward_cpu_ns",
                "backward_gpu_ns", "cpu_self_ns", "gpu_self_ns", "floor_ns", "headroom_ns"}),
          view("op_table", add_op_table_rows,
               {"name", "short_name", "kind", "launched_by", "calls", "cpu_self_ns", "cpu_total_ns",
                "gpu_self_ns", "gpu_total_ns", "min_ns", "median_ns", "p95_ns", "max_ns", "bytes",
                "flops"}),
          view("critical_path", add_path_rows,
               {"rank", "name", "short_name", "kind", "ns", "off_path_ns", "slack_ns"})};
}

}  // namespace warpsight
