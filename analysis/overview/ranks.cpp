#include "analysis/overview/ranks.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "analysis/gpu_activity.h"
#include "analysis/statistics.h"
#include "analysis/units.h"

namespace warpsight {
namespace {

using Kernels = std::vector<EventId>;

// One rank's collectives in time order, by process group. Only within a group is the order the
// same on every rank.
std::map<std::string, Kernels> collectives_by_group(const Timeline& timeline) {
  const std::vector<bool> collective = collective_symbols(timeline);
  std::map<ArgSetId, Kernels*> list_of_set;
  std::map<std::string, Kernels> groups;
  for (const Track& track : timeline.tracks) {
    if (track.role != TrackRole::Stream) continue;
    for (const EventId event : track.events) {
      if (!collective[index_of(timeline.events.symbol[event])] ||
          timeline.has_flag(event, kUntimed))
        continue;
      Kernels*& list = list_of_set[timeline.args.set_of(timeline.events.args[event])];
      if (list == nullptr) {
        const std::vector<JsonMember> arguments = timeline.arguments(event);
        list = &groups[find_member(arguments, "Process Group Name").value_or("") +
                       find_member(arguments, "Process Group Ranks").value_or("")];
      }
      list->push_back(event);
    }
  }
  for (auto& group : groups)
    std::ranges::stable_sort(group.second, {},
                             [&](EventId event) { return timeline.start(event); });
  return groups;
}

// The n-th collective of each group that all ranks share, until their names part.
std::vector<Collective> match_collectives(const std::vector<RunPtr>& runs) {
  std::vector<std::map<std::string, Kernels>> groups;
  groups.reserve(runs.size());
  for (const RunPtr& run : runs) groups.push_back(collectives_by_group(*run->timeline));
  std::vector<Collective> matched;
  for (const auto& [group, kernels] : groups[0]) {
    for (std::size_t n = 0; n < kernels.size(); ++n) {
      Collective collective{std::string(runs[0]->timeline->name(kernels[n]))};
      for (std::size_t run = 0; run < runs.size(); ++run) {
        const Kernels& own = groups[run][group];
        if (n < own.size() && runs[run]->timeline->name(own[n]) == collective.name)
          collective.shares.push_back({own[n]});
      }
      if (collective.shares.size() < runs.size()) break;
      matched.push_back(std::move(collective));
    }
  }
  return matched;
}

std::string world_size(const Run& run) {
  const auto info = std::ranges::find(run.metadata, "distributedInfo", &JsonMember::key);
  if (info == run.metadata.end() || !info->json.starts_with('{')) return {};
  return find_member(json_members(info->json), "world_size").value_or("");
}

// What rules out one job, before any times are compared.
std::string obstacle(const std::vector<RunPtr>& runs) {
  std::set<std::int64_t> ranks;
  for (const RunPtr& run : runs) {
    if (!run->timeline) return run->label + " has no timeline";
    if (!run->rank) return run->label + " does not say which rank it is";
    if (!ranks.insert(*run->rank).second)
      return "rank " + std::to_string(*run->rank) + " comes more than once";
    if (world_size(*run) != world_size(*runs[0])) return "their world sizes differ";
  }
  return {};
}

void find_offsets(const std::vector<RunPtr>& runs, Job& job) {
  for (std::size_t run = 0; run < runs.size(); ++run) {
    std::vector<Nanos> differences;
    differences.reserve(job.collectives.size());
    for (const Collective& collective : job.collectives) {
      differences.push_back(runs[0]->timeline->end(collective.shares[0].kernel) -
                            runs[run]->timeline->end(collective.shares[run].kernel));
    }
    job.offsets.push_back(median_of(std::move(differences)));
  }
  const Nanos earliest = std::ranges::min(job.offsets);
  for (Nanos& offset : job.offsets) offset -= earliest;
}

// Gives the number of collectives that some rank left before another had entered.
std::size_t split_waits(const std::vector<RunPtr>& runs, Job& job) {
  constexpr Nanos kClockJitter = 20'000;
  std::size_t impossible = 0;
  std::vector<Nanos> errors;
  for (Collective& collective : job.collectives) {
    std::vector<Nanos> starts;
    std::vector<Nanos> ends;
    for (std::size_t run = 0; run < runs.size(); ++run) {
      const Interval span = runs[run]->timeline->interval(collective.shares[run].kernel);
      starts.push_back(span.begin + job.offsets[run]);
      ends.push_back(span.end + job.offsets[run]);
    }
    collective.start = std::ranges::min(starts);
    collective.last = static_cast<std::size_t>(std::ranges::max_element(starts) - starts.begin());
    for (std::size_t run = 0; run < runs.size(); ++run) {
      Collective::Share& share = collective.shares[run];
      share.wait = std::min(starts[collective.last], ends[run]) - starts[run];
      share.transfer = ends[run] - starts[run] - share.wait;
    }
    errors.push_back(std::ranges::max(ends) - std::ranges::min(ends));
    if (starts[collective.last] > std::ranges::min(ends) + kClockJitter) ++impossible;
  }
  job.typical_error = median_of(errors);
  job.worst_error = std::ranges::max(errors);
  return impossible;
}

// One or two collectives fit any offset, so then the source's clocks must agree by themselves.
bool clocks_agree(const std::vector<RunPtr>& runs, const Job& job) {
  constexpr double kUsualSkew = 50e6;
  const auto zero = [&](std::size_t run) {
    return static_cast<double>(runs[run]->timeline->origin - job.offsets[run]);
  };
  for (std::size_t run = 1; run < runs.size(); ++run) {
    if (std::abs(zero(run) - zero(0)) > kUsualSkew) return false;
  }
  return true;
}

Alignment refuse(const std::string& reason) {
  return {std::nullopt, "The runs are not aligned as ranks of one job: " + reason + "."};
}

}  // namespace

Nanos Collective::longest_wait() const {
  return std::ranges::max(shares, {}, &Share::wait).wait;
}

Nanos Collective::mean_wait_of_others() const {
  Nanos sum = 0;
  for (const Share& share : shares) sum += share.wait;
  return sum / (std::ssize(shares) - 1);
}

Alignment align_ranks(const std::vector<RunPtr>& runs) {
  const auto looks_distributed = [](const RunPtr& run) {
    return run->timeline &&
           (run->rank || std::ranges::count(collective_symbols(*run->timeline), true) > 0);
  };
  if (runs.size() < 2 || std::ranges::none_of(runs, looks_distributed)) return {};
  if (const std::string reason = obstacle(runs); !reason.empty()) return refuse(reason);

  Job job{.collectives = match_collectives(runs)};
  if (job.collectives.empty()) return refuse("they have no collectives in common");
  find_offsets(runs, job);
  // A broadcast or a send may rightly end early, so a few exceptions are allowed.
  if (split_waits(runs, job) * 3 > job.collectives.size()) {
    return refuse("their collectives do not happen together, and end " +
                  format_duration(job.typical_error) + " apart at best");
  }
  if (job.collectives.size() < 3 && !clocks_agree(runs, job))
    return refuse("their clocks differ, and too few collectives confirm an offset");
  std::ranges::stable_sort(job.collectives, {}, &Collective::start);

  std::vector<std::pair<std::size_t, Nanos>> lateness(runs.size());
  for (const Collective& collective : job.collectives) {
    ++lateness[collective.last].first;
    lateness[collective.last].second += collective.mean_wait_of_others();
  }
  job.most_often_last =
      static_cast<std::size_t>(std::ranges::max_element(lateness) - lateness.begin());
  return {std::move(job)};
}

}  // namespace warpsight
