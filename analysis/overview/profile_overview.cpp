#include "analysis/overview/profile_overview.h"

#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "analysis/overview/cases.h"
#include "analysis/units.h"

namespace warpsight {
namespace {

void add_late_rank(ProfileOverview& profile) {
  const Job& job = *profile.alignment.job;
  const std::int64_t late = profile.rank_of(job.most_often_last);
  const auto times_last =
      std::ranges::count(job.collectives, job.most_often_last, &Collective::last);
  for (std::size_t run = 0; run < profile.runs.size(); ++run) {
    Cases waits;
    for (const Collective& collective : job.collectives) {
      const Collective::Share& share = collective.shares[run];
      if (collective.last == job.most_often_last) waits.add({share.wait, share.kernel});
    }
    Overview& overview = profile.runs[run];
    Finding finding = make_finding(
        FindingCode::LateRank, waits.total(), overview.run().timeline->wall,
        fmt::format("Rank {} enters {} of {} last, and this rank waits {} for it.", late,
                    times_last, format_count(std::ssize(job.collectives), "collective"),
                    format_duration(waits.total())));
    finding.title = fmt::format("Rank {} keeps the others waiting", late);
    finding.events = waits.events();
    overview.findings.push_back(std::move(finding));
    rank_findings(overview.findings);
    for (Finding& other : overview.findings) {
      if (other.code == FindingCode::ExposedCommunication)
        other.advice =
            "Deal with late ranks first, since waiting for them counts here. Then start "
            "collectives earlier, tune their bucket size, or send less.";
    }
  }
}

// The step in which a collective was launched, by number. Empty between steps.
std::optional<std::int64_t> step_of(const Overview& overview, EventId kernel) {
  const Nanos launched = launch_time(*overview.run().timeline, kernel);
  const auto step = std::ranges::partition_point(
      overview.steps, [launched](const Step& before) { return before.span.end <= launched; });
  if (step == overview.steps.end() || !step->span.contains(launched)) return std::nullopt;
  return step->number;
}

}  // namespace

ProfileOverview profile_overview(const std::vector<AnalysedRunPtr>& runs,
                                 std::string_view step_range, const std::stop_token& stop) {
  ProfileOverview profile;
  std::vector<RunPtr> plain;
  for (const AnalysedRunPtr& run : runs) {
    profile.runs.push_back(overview_of(run, step_range, stop));
    plain.push_back(run->run);
  }
  profile.alignment = align_ranks(plain);
  if (profile.alignment.job) {
    add_late_rank(profile);
  } else {
    profile.sweep = sweep_of(runs);
  }
  return profile;
}

std::string job_headline(const ProfileOverview& profile) {
  const Job& job = *profile.alignment.job;
  std::int64_t times_last = 0;
  Nanos wait = 0;
  for (const Collective& collective : job.collectives) {
    if (collective.last != job.most_often_last) continue;
    ++times_last;
    wait += collective.mean_wait_of_others();
  }
  return fmt::format(
      "Of {} ranks, rank {} is most often last: in {} of {}, where the others wait {} for it on "
      "average.",
      profile.runs.size(), profile.rank_of(job.most_often_last), times_last,
      format_count(std::ssize(job.collectives), "collective"), format_duration(wait));
}

std::string alignment_sentence(const Job& job) {
  return fmt::format(
      "Clocks are aligned on the ends of {}. The ends remain {} apart typically and {} at worst; "
      "a shorter wait means nothing.",
      format_count(std::ssize(job.collectives), "matching collective"),
      format_duration(job.typical_error), format_duration(job.worst_error));
}

HeatMap straggler_map(const ProfileOverview& profile) {
  std::map<std::optional<std::int64_t>, std::vector<Nanos>> by_step;
  for (const Collective& collective : profile.alignment.job->collectives) {
    std::vector<Nanos>& waits =
        by_step[step_of(profile.runs[collective.last], collective.shares[collective.last].kernel)];
    waits.resize(profile.runs.size());
    waits[collective.last] += collective.mean_wait_of_others();
  }
  HeatMap map{"How long the others waited for each rank"};
  for (std::size_t run = 0; run < profile.runs.size(); ++run)
    map.rows.push_back({run, fmt::format("Rank {}", profile.rank_of(run))});
  for (const auto& [step, waits] : by_step) {
    map.columns.push_back(step                  ? fmt::format("Step {}", *step)
                          : by_step.size() == 1 ? "Whole run"
                                                : "No step");
    for (HeatMap::Row& row : map.rows) row.values.emplace_back(waits[row.run]);
  }
  std::ranges::sort(map.rows, {},
                    [&](const HeatMap::Row& row) { return profile.rank_of(row.run); });
  return map;
}

}  // namespace warpsight
