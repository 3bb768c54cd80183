#include "analysis/findings/profile_overview.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

#include <fmt/core.h>

#include "analysis/findings/gains.h"
#include "analysis/findings/late_rank_cause.h"
#include "analysis/gpu/occurrences.h"
#include "analysis/ranks/missing_ranks.h"
#include "base/parallel.h"
#include "base/progress.h"
#include "base/text.h"
#include "base/units.h"

namespace warpsight {
namespace {

// By rank: its waits for the one that is late, or if there are several, for any.
std::vector<Occurrences> waits_for_late_ranks(const Blame& blame) {
  std::vector<Occurrences> waits(blame.costs.size());
  for (const Delay& delay : blame.delays) {
    if (blame.verdict != Blame::Verdict::OneRank || delay.culprit == blame.by_cost[0])
      waits[delay.run].add({delay.counted, delay.event});
  }
  return waits;
}

// `late` is the name of the one rank that is late, or empty if there are several.
Finding finding_of_waits(const Overview& overview, const Occurrences& waits,
                         std::string_view waiter, const std::string& late) {
  Finding finding = make_finding(
      FindingCode::LateRank, waits.total(), overview.focus.total,
      fmt::format("{} waits {} in all for {}, in {}.", waiter, format_duration(waits.total()),
                  late.empty() ? "other ranks" : mid_sentence(late),
                  format_count(waits.count(), "collective")));
  finding.events = waits.events();
  finding.title =
      late.empty() ? "Several ranks keep the others waiting" : late + " keeps the others waiting";
  if (late.empty()) {
    finding.advice =
        "Look at what the costliest ranks do before these collectives. If the late rank changes "
        "from step to step, look for uneven batches, pauses such as garbage collection, or "
        "shared cores.";
  }
  return finding;
}

void add_waits(Overview& overview, Finding finding, const std::string& late) {
  const Nanos waited = finding.at_stake;
  overview.findings.push_back(std::move(finding));
  rank_findings(overview.findings);
  if (std::ranges::count(overview.findings, FindingCode::LateRank, &Finding::code) == 0) return;
  for (Finding& other : overview.findings) {
    if (other.code != FindingCode::ExposedCommunication) continue;
    other.advice =
        "Deal with late ranks first, since waiting for them counts here. Then start "
        "collectives earlier, tune their bucket size, or send less.";
    if (waited <= other.at_stake / 2) continue;
    other.cause = FindingCode::LateRank;
    if (overview.bound == Bound::Communication)
      overview.headline += fmt::format(" Most of that is waiting for {}.",
                                       late.empty() ? "other ranks" : mid_sentence(late));
  }
  rank_findings(overview.findings);
}

// For a run that holds several ranks. The finding is of the one that waits most.
void add_late_rank_within(Overview& overview, const DependencyGraph& graph) {
  const std::size_t count = graph.inner_job->members.size();
  const Blame blame = blame_of(std::vector(count, overview.analysed->run), graph.inner_job->job,
                               std::vector(count, overview.steps.steady_extent(&Step::launches)));
  for (Finding& finding : overview.findings) {
    if (finding.code == FindingCode::ExposedCommunication)
      finding.advice =
          "Start collectives earlier or tune their bucket size, or send less. 'warpsight path' "
          "tells the transfers from waits for other ranks.";
  }
  if (!blame.finds_late_ranks()) return;
  const std::vector<Occurrences> waits = waits_for_late_ranks(blame);
  const auto most = std::ranges::max_element(waits, {}, &Occurrences::total);
  const std::string waiter = name_of_rank(graph, static_cast<std::size_t>(most - waits.begin()));
  const std::string late =
      blame.verdict == Blame::Verdict::OneRank ? name_of_rank(graph, blame.by_cost[0]) : "";
  add_waits(overview, finding_of_waits(overview, *most, waiter, late), late);
}

void add_late_rank(ProfileOverview& profile) {
  const Blame& blame = profile.blame;
  if (!blame.finds_late_ranks()) return;
  const std::vector<Occurrences> waits = waits_for_late_ranks(blame);
  const std::string late = blame.verdict == Blame::Verdict::OneRank
                               ? fmt::format("Rank {}", profile.rank_of(blame.by_cost[0]))
                               : "";
  LateRankCause cause(profile.runs[blame.by_cost[0]]);
  for (std::size_t run = 0; run < profile.runs.size(); ++run) {
    Finding finding = finding_of_waits(profile.runs[run], waits[run], "This rank", late);
    if (!late.empty()) cause.explain(finding, profile.runs[run]);
    add_waits(profile.runs[run], std::move(finding), late);
  }
}

std::string ranks_not_open(const ProfileOverview& profile) {
  std::vector<const Run*> ranks;
  ranks.reserve(profile.runs.size());
  for (const Overview& overview : profile.runs) ranks.push_back(&overview.run());
  return missing_ranks(ranks);
}

}  // namespace

ProfileOverview profile_overview(const std::vector<AnalysedRunPtr>& runs,
                                 std::string_view step_range, const std::stop_token& stop) {
  ProfileOverview profile;
  std::vector<RunPtr> plain;
  std::vector<std::optional<Interval>> steady;
  profile.runs.reserve(runs.size());
  plain.reserve(runs.size());
  for (const AnalysedRunPtr& run : runs) plain.push_back(run->run);
  profile.alignment = align_ranks(plain);
  const std::optional<Job>& job = profile.alignment.job;
  // A graph needs only the steps, so it is built beside the overviews.
  std::vector<std::shared_ptr<const DependencyGraph>> graphs;
  parallel_for(2, [&](std::size_t task) {
    std::vector<SteppedTrace> traces;
    for (const AnalysedRunPtr& run : runs) {
      throw_if_stopped(stop);
      if (task == 0) {
        profile.runs.push_back(overview_of(run, step_range, stop));
        steady.push_back(profile.runs.back().steps.steady_extent(&Step::launches));
        continue;
      }
      traces.push_back({run, steps_of(*run, step_range)});
      if (!job || traces.size() == runs.size())
        graphs.push_back(graph_for_gains(std::exchange(traces, {}), job, stop));
    }
  });
  if (job) {
    profile.blame = blame_of(plain, *job, steady);
    add_late_rank(profile);
    add_gains(profile.runs, graphs[0], stop);
  } else {
    profile.sweep = sweep_of(runs);
    for (std::size_t i = 0; i < runs.size(); ++i) {
      if (graphs[i] && graphs[i]->inner_job) add_late_rank_within(profile.runs[i], *graphs[i]);
      add_gains({&profile.runs[i], 1}, graphs[i], stop);
    }
  }
  return profile;
}

std::string job_headline(const ProfileOverview& profile) {
  const Blame& blame = profile.blame;
  const std::string count =
      format_count(std::ssize(profile.runs)) + (ranks_not_open(profile).empty() ? "" : " open");
  const std::size_t top = blame.by_cost[0];
  const std::string_view where = blame.is_of_steady_steps ? " in the steady steps" : "";
  const std::string_view who =
      profile.runs.size() == 2 ? "the other waits" : "the others wait a mean of";
  if (blame.verdict == Blame::Verdict::Trivial) {
    return fmt::format(
        "Of {} ranks, none keeps the others waiting{}: the waits for any one are within the "
        "clocks' error, or under 1 % of the time.",
        count, where);
  }
  if (blame.verdict == Blame::Verdict::Unknown) {
    return fmt::format(
        "Of {} ranks, it is unknown whether one is late: too much of the communication has no sure "
        "match. Open every rank, from traces that name each call's process group or partner.",
        count);
  }
  if (blame.verdict == Blame::Verdict::Pipeline) {
    return fmt::format(
        "Of {} ranks, none is clearly slower: they wait mostly in sends and receives, as the "
        "stages of a pipeline do while it fills and drains.",
        count);
  }
  if (blame.verdict == Blame::Verdict::TakeTurns) {
    return fmt::format(
        "Of {} ranks, no one alone is late: {} {} in all for rank {}{}, and {} for rank {}.", count,
        who, format_duration(blame.costs[top]), profile.rank_of(top), where,
        format_duration(blame.costs[blame.by_cost[1]]), profile.rank_of(blame.by_cost[1]));
  }
  std::set<std::size_t> delayed;
  for (const Delay& delay : blame.delays) {
    if (delay.culprit == top && delay.counted > 0) delayed.insert(delay.collective);
  }
  return fmt::format("Of {} ranks, rank {} costs most: {} {} in all for it, in {}{}.", count,
                     profile.rank_of(top), who, format_duration(blame.costs[top]),
                     format_count(std::ssize(delayed), "collective"),
                     blame.is_of_steady_steps ? " of the steady steps" : "");
}

std::vector<std::string> job_limits(const ProfileOverview& profile) {
  const Job& job = *profile.alignment.job;
  const Blame& blame = profile.blame;
  const Nanos highest = blame.costs[blame.by_cost[0]];
  std::vector<std::string> limits;
  const auto most_left_out = std::ranges::max_element(blame.left_out);
  if (*most_left_out > highest / 10) {
    limits.push_back(fmt::format(
        "Left out: a wait of {} for rank {}, outside the steady steps or because its recording "
        "began later.",
        format_duration(*most_left_out),
        profile.rank_of(static_cast<std::size_t>(most_left_out - blame.left_out.begin()))));
  }
  if (blame.finds_late_ranks() && blame.from_late_start > highest / 2) {
    limits.push_back(fmt::format(
        "{} of that is in the first collective, and the rank's recording began that much later, "
        "so it may be start-up.",
        format_duration(blame.from_late_start)));
  }
  if (blame.finds_late_ranks() && blame.in_sends > highest / 2)
    limits.emplace_back("Most of it is in sends, which include a pipeline's filling and draining.");
  if (const std::string missing = ranks_not_open(profile); !missing.empty())
    limits.push_back(fmt::format(
        "The job is partial: {}. Waiting for a missing rank counts as transfer.", missing));
  if (job.islands > 1) {
    limits.push_back(fmt::format(
        "The ranks form {} sets that share no collective, so waits between the sets are unknown.",
        job.islands));
  }
  return limits;
}

std::string alignment_sentence(const ProfileOverview& profile) {
  const Job& job = *profile.alignment.job;
  const std::int64_t unmatched = job.unmatched();
  std::string text;
  for (const std::string& limit : job_limits(profile)) text += limit + " ";
  text += fmt::format("{} matched{}. ", format_count(std::ssize(job.collectives), "collective"),
                      job.is_on_host ? " on the host" : "");
  text += unmatched == 0 ? "No call was left unmatched. "
                         : fmt::format("Left unmatched, summed over the ranks: {}. ",
                                       format_count(unmatched, "call"));
  return text +
         fmt::format("On one clock, a collective's ends are {} apart typically and {} at worst.",
                     format_duration(job.typical_error), format_duration(job.worst_error));
}

std::vector<std::size_t> runs_to_show(const ProfileOverview& profile, std::size_t most) {
  const std::vector<std::size_t>& by_cost = profile.blame.by_cost;
  const bool are_too_many = profile.alignment.job && by_cost.size() > most;
  std::vector<std::size_t> runs(are_too_many ? most : profile.runs.size());
  std::iota(runs.begin(), runs.end(), 0);
  if (!are_too_many) return runs;
  for (std::size_t& run : runs) run = by_cost[run];
  if (most > 1 && by_cost.size() / 2 >= most) runs.back() = by_cost[by_cost.size() / 2];
  return runs;
}

HeatMap straggler_map(const ProfileOverview& profile, std::size_t most_ranks) {
  std::map<std::optional<std::int64_t>, std::vector<Nanos>> by_step;
  for (const Delay& delay : profile.blame.delays) {
    const Collective& collective = profile.alignment.job->collectives[delay.collective];
    const Nanos issued = collective.share_of(collective.last)->issued;
    const Step* step = profile.runs[collective.last].steps.launching_at(issued);
    std::vector<Nanos>& waits =
        by_step[step == nullptr ? std::nullopt : std::optional(step->number)];
    waits.resize(profile.runs.size());
    waits[delay.culprit] += delay.time;
  }
  HeatMap map{"How long the others waited for each rank, as a mean of them"};
  for (const std::size_t run : runs_to_show(profile, most_ranks))
    map.rows.push_back({run, fmt::format("Rank {}", profile.rank_of(run))});
  for (const auto& [step, waits] : by_step) {
    map.columns.push_back(step                  ? fmt::format("Step {}", *step)
                          : by_step.size() == 1 ? "Whole run"
                                                : "No step");
    for (HeatMap::Row& row : map.rows)
      row.values.emplace_back(waits[row.run] / (std::ssize(profile.runs) - 1));
  }
  if (map.rows.size() < profile.runs.size()) {
    map.title += fmt::format(", for {} of {} ranks", map.rows.size(),
                             format_count(std::ssize(profile.runs)));
    return map;
  }
  std::ranges::sort(map.rows, {},
                    [&](const HeatMap::Row& row) { return profile.rank_of(row.run); });
  return map;
}

}  // namespace warpsight
