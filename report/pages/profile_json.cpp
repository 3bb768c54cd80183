#include "report/pages/profile_json.h"

#include "report/tables/job_grids.h"

namespace warpsight {
namespace {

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

Json collectives_of(const ProfileOverview& profile) {
  if (!profile.alignment.job) return Json::array();
  Json collectives = json_of(collective_grid(profile));
  for (std::size_t i = 0; i < collectives.size(); ++i) {
    Json ranks = Json::array();
    for (const Collective::Share& share : profile.alignment.job->collectives[i].shares) {
      ranks.push_back({{"rank", profile.rank_of(share.run)},
                       {"wait_ns", share.wait},
                       {"transfer_ns", share.transfer}});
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
          {"ranks", json_of(rank_grid(profile))},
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

void add_runs_together(Json& report, const ProfileOverview& profile) {
  report["collectives"] = collectives_of(profile);
  report["job"] = profile.alignment.job ? job_of(profile) : Json();
  report["not_aligned"] = json_of(text_or_unknown(profile.alignment.refusal));
  report["sweep"] = profile.sweep ? sweep_json(*profile.sweep) : Json();
}

}  // namespace warpsight
