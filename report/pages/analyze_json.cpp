#include "report/pages/analyze_report.h"
#include "report/pages/json_values.h"
#include "report/pages/step_flops_json.h"
#include "report/tables/job_grids.h"
#include "report/tables/overview_grids.h"

namespace warpsight {
namespace {

// A trace can have millions of gaps, so the lists of largest things stay short even in JSON.
constexpr std::size_t kUsualTop = 20;

Json findings_of(const Overview& overview) {
  Json findings = json_of(finding_grid(overview));
  for (std::size_t i = 0; i < findings.size(); ++i) {
    if (const std::optional<SourceLine>& where = overview.findings[i].where)
      findings[i]["where"] = {{"function", where->function},
                              {"file", where->file},
                              {"line", where->line > 0 ? Json(where->line) : Json()}};
    Json& events = findings[i]["events"] = Json::array();
    for (const CitedEvent& event : events_of_finding(overview, i)) {
      events.push_back({{"name", event.name},
                        {"start_ns", event.time.begin},
                        {"duration_ns", event.time.length()}});
    }
  }
  return findings;
}

Json gpus_of(const Overview& overview, std::size_t top) {
  Json gpus = json_of(gpu_grid(overview));
  for (std::size_t i = 0; i < gpus.size(); ++i) {
    const GpuOverview& gpu = overview.gpus[i];
    gpus[i]["idle_causes"] = json_of(idle_cause_grid(gpu));
    gpus[i]["largest_gaps"] = json_of(gap_grid(largest_gaps(overview, i, top)));
    if (gpus.size() > 1) gpus[i]["steps"] = json_of(step_grid(overview, i));
  }
  return gpus;
}

Json run_of(const Overview& overview, std::size_t index, std::size_t top) {
  const OpTable& table = overview.analysed->table;
  Json run;
  run["index"] = index;
  run["label"] = overview.run().label;
  run["source"] = overview.run().source;
  run["rank"] = json_of(overview.run().rank);
  run["headline"] = overview.headline;
  run["bound"] = bound_code(overview.bound);
  run["limits"] = overview.limits;
  run["wall_ns"] = json_of(overview.analysed->totals.wall);
  run["changes"] = json_of(change_grid(overview));
  run["findings"] = findings_of(overview);
  run["gpus"] = gpus_of(overview, top);
  run["step_source"] = source_code(overview.steps.source);
  run["step_time_ns"] = json_of(overview.steps.mean);
  run["step_median_ns"] = json_of(overview.steps.median);
  run["between_steps_ns"] = overview.steps.mean ? Json(time_between_steps(overview.steps)) : Json();
  run["left_out_ns"] = overview.steps.unrecorded_work.end;
  run["step_flops"] = json_of_step_flops(step_flops(overview));
  run["step_kinds"] = json_of(step_kind_grid(overview));
  run["parts"] = json_of(part_grid(overview));
  run["steps"] = json_of(step_grid(overview, overview.busiest_gpu));
  run["kernel_classes"] = json_of(class_grid(overview));
  run["top_kernels"] = json_of(top_row_grid(table, top_kernels(table, top)));
  run["top_ops"] = json_of(top_row_grid(table, top_ops(table, top)));
  run["measurements"] = json_of(benchmark_grid(overview.run()));
  run["devices"] = json_of(device_grid(overview));
  return run;
}

Json times_of(const std::vector<MaybeNanos>& values) {
  Json list = Json::array();
  for (const MaybeNanos value : values) list.push_back(json_of(value));
  return list;
}

Json heat_map_of(const HeatMap& map) {
  Json rows = Json::array();
  for (const HeatMap::Row& row : map.rows)
    rows.push_back({{"run", row.run}, {"label", row.label}, {"values_ns", times_of(row.values)}});
  return {{"title", map.title}, {"columns", map.columns}, {"rows", std::move(rows)}};
}

Json collectives_of(const ProfileOverview& profile, const std::vector<std::size_t>& runs) {
  if (!profile.alignment.job) return Json::array();
  Json collectives = json_of(collective_grid(profile));
  for (std::size_t i = 0; i < collectives.size(); ++i) {
    Json ranks = Json::array();
    for (const std::size_t run : runs) {
      const Collective::Share* share = profile.alignment.job->collectives[i].share_of(run);
      if (share == nullptr) continue;
      ranks.push_back({{"rank", profile.rank_of(run)},
                       {"wait_ns", share->wait},
                       {"transfer_ns", share->transfer}});
    }
    collectives[i]["ranks"] = std::move(ranks);
  }
  return collectives;
}

Json job_of(const ProfileOverview& profile) {
  const Job& job = *profile.alignment.job;
  const std::optional<std::size_t> costliest = profile.blame.costliest;
  return {{"headline", job_headline(profile)},
          {"limits", job_limits(profile)},
          {"costliest_rank", costliest ? Json(profile.rank_of(*costliest)) : Json()},
          {"unmatched", job.unmatched()},
          {"typical_error_ns", job.typical_error},
          {"worst_error_ns", job.worst_error},
          {"most_often_last", profile.rank_of(job.most_often_last)},
          {"ranks", json_of(rank_grid(profile, runs_to_show(profile, SIZE_MAX)))},
          {"heat_map", heat_map_of(straggler_map(profile))}};
}

Json sweep_json(const Sweep& sweep) {
  Json object = {{"headline", sweep.headline}};
  for (const Sweep::Parameter& parameter : sweep.parameters)
    object["parameters"].push_back({{"name", parameter.name}, {"values", parameter.values}});
  for (const Sweep::Series& metric : sweep.metrics)
    object["metrics"].push_back({{"name", metric.name}, {"values_ns", times_of(metric.values)}});
  object["heat_map"] = heat_map_of(sweep.ops);
  return object;
}

}  // namespace

std::string analyze_json(const ProfileOverview& profile, std::size_t first_index,
                         const ReportOptions& options) {
  Json report = new_report();
  // In full, each rank of a very large job would add 50 KB.
  constexpr std::size_t kMostDigests = 256;
  const bool is_too_large = profile.runs.size() > kMostDigests && profile.runs[0].run().digest;
  const std::vector<std::size_t> shown = runs_to_show(
      profile, is_too_large ? std::max(kUsualTop, options.limit.value_or(0)) : SIZE_MAX);
  for (const std::size_t i : shown)
    report["runs"].push_back(
        run_of(profile.runs[i], first_index + i, options.limit.value_or(kUsualTop)));
  report["collectives"] = collectives_of(profile, shown);
  report["job"] = profile.alignment.job ? job_of(profile) : Json();
  report["not_aligned"] = json_of(text_or_unknown(profile.alignment.refusal));
  report["sweep"] = profile.sweep ? sweep_json(*profile.sweep) : Json();
  return print(report);
}

}  // namespace warpsight
