#include "analysis/ranks/job.h"

#include <algorithm>
#include <map>
#include <set>

#include "analysis/index/gpu_activity.h"
#include "analysis/ranks/matching.h"
#include "analysis/run/digest.h"
#include "base/statistics.h"
#include "base/text.h"
#include "storage/model/run_facts.h"
#include "storage/model/typed_args.h"

namespace warpsight {
namespace {

// Whether two recorders were never running at the same time. Those that a launcher numbered may be
// on nodes whose clocks differ.
bool were_recorded_apart(const Run& a, const Run& b) {
  const Nanos slack = find_member(a.metadata, kTaskKey) ? kSlackBetweenRecorders : 0;
  const auto time = [](const Run& run, std::string_view key) {
    return parse_integer(find_member(run.metadata, key).value_or("")).value_or(0);
  };
  const auto ended_before = [&](const Run& first, const Run& second) {
    const Nanos end = time(first, kRecorderEndKey);
    return end > 0 && end < std::max(slack, time(second, kRecorderStartKey)) - slack;
  };
  return ended_before(a, b) || ended_before(b, a);
}

// What rules out one job, before any times are compared.
std::string obstacle(const std::vector<RunPtr>& runs) {
  std::set<std::int64_t> ranks;
  for (const RunPtr& run : runs) {
    if (!run->timeline && !run->digest) return run->label + " has no timeline";
    if (!run->rank) return run->label + " does not say which rank it is";
    if (!ranks.insert(*run->rank).second)
      return "rank " + std::to_string(*run->rank) + " comes more than once";
    if (were_recorded_apart(*run, *runs[0]))
      return runs[0]->label + " and " + run->label + " were recorded at different times";
    if (world_size(*run) != world_size(*runs[0])) return "their world sizes differ";
  }
  return {};
}

Collective split_waits(const Channel& channel, const Match& match) {
  const auto begin_of = [](const MatchedCall& call) { return call.span.begin; };
  const auto end_of = [](const MatchedCall& call) { return call.span.end; };
  const MatchedCall& last = *std::ranges::max_element(match, {}, begin_of);
  Collective collective{match[0].call->operation->name,
                        std::ranges::min(match, {}, begin_of).span.begin, last.run};
  // A SendRecv that all of many ranks are in is an all-to-all.
  collective.is_send = channel.exchange == Exchange::Unknown &&
                       (match.size() == 2 || match.size() < channel.members.size());
  if (channel.exchange != Exchange::Rooted && !channel.is_point_to_point) {
    const auto ends = std::ranges::minmax(match, {}, end_of);
    collective.error = ends.max.span.end - ends.min.span.end;
  }
  collective.shares.reserve(match.size());
  for (const MatchedCall& call : match) {
    const MatchedCall* awaited = &last;
    // The root of a broadcast, or a buffered send, can leave before the last rank enters.
    if (channel.exchange != Exchange::AllWait && last.span.begin > call.span.end + kClockJitter) {
      awaited = &call;
      for (const MatchedCall& other : match) {
        if (other.span.begin > awaited->span.begin && other.span.begin <= call.span.end)
          awaited = &other;
      }
    }
    const Nanos wait = std::min(awaited->span.begin, call.span.end) - call.span.begin;
    const CollectiveCalls::Call& recorded = *call.call->recorded;
    collective.shares.push_back({call.run, recorded.event, wait, call.span.length() - wait,
                                 awaited->run, recorded.span.begin, recorded.issued});
  }
  return collective;
}

// The result may have no collectives.
Job job_of(const std::vector<Channel>& channels, const Clocks& clocks) {
  const std::size_t runs = clocks.offsets.size();
  Job job{.offsets = clocks.offsets,
          .islands = std::set(clocks.islands.begin(), clocks.islands.end()).size(),
          .calls = std::vector<std::vector<Job::Call>>(runs)};
  std::vector<Nanos> errors;
  std::vector<std::pair<std::size_t, Nanos>> lateness(runs);
  for (const Channel& channel : channels) {
    std::vector<const Call*> matched;
    for (const Match& match : match_calls(channel, clocks)) {
      for (const MatchedCall& call : match) matched.push_back(call.call);
      const Collective& collective = job.collectives.emplace_back(split_waits(channel, match));
      if (channel.exchange != Exchange::Rooted && !channel.is_point_to_point)
        errors.push_back(collective.error);
      ++lateness[collective.last].first;
      lateness[collective.last].second += collective.longest_wait();
    }
    std::ranges::sort(matched);
    for (const auto& [run, calls] : channel.members) {
      for (const Call& call : calls) {
        const Interval span{call.span.begin + job.offsets[run], call.span.end + job.offsets[run]};
        job.calls[run].push_back({span, std::ranges::binary_search(matched, &call)});
      }
    }
  }
  for (std::vector<Job::Call>& calls : job.calls) std::ranges::sort(calls, {}, &Job::Call::span);
  if (errors.empty()) errors.push_back(clocks.error);
  job.typical_error = median_of(errors);
  job.worst_error = std::ranges::max(errors);
  job.most_often_last =
      static_cast<std::size_t>(std::ranges::max_element(lateness) - lateness.begin());
  std::ranges::stable_sort(job.collectives, {}, &Collective::start);
  return job;
}

// Why channels gave no collective, or nothing if no two ranks even have calls of one kind.
std::string why_unmatched(const std::vector<Channel>& channels) {
  std::string reason;
  for (const Channel& channel : channels) {
    std::vector<std::size_t> counts;
    for (const Channel::Member& member : channel.members) {
      if (!member.calls.empty()) counts.push_back(member.calls.size());
    }
    if (counts.size() < 2) continue;
    if (std::ranges::min(counts) >= 3)
      return "their collectives do not happen together, however the clocks are shifted";
    reason = "too few of their collectives happen together to confirm an offset of the clocks";
  }
  return reason;
}

RankCalls calls_of_rank(const Run& run, Side side) {
  if (run.digest) return {*run.rank, {run.digest, &run.digest->calls[index_of(side)]}};
  return {*run.rank,
          std::make_shared<const CollectiveCalls>(collective_calls(*run.timeline, side))};
}

std::map<ProcessId, CollectiveCalls> calls_by_process(const Timeline& timeline, Side side) {
  CollectiveCalls all = collective_calls(timeline, side);
  // Nothing says which process has the rank that a send names.
  for (CollectiveCalls::Operation& operation : all.operations) operation.peer.reset();
  std::map<ProcessId, CollectiveCalls> parts;
  for (const CollectiveCalls::Call& call : all.calls) {
    const Track& track = timeline.track(timeline.track_of(call.event));
    CollectiveCalls& part = parts[timeline.thread(track).process];
    if (part.calls.empty()) part.operations = all.operations;
    part.calls.push_back(call);
  }
  return parts;
}

Alignment refuse(const std::string& reason) {
  return {std::nullopt, "The runs are not aligned as ranks of one job: " + reason + "."};
}

}  // namespace

const Collective::Share* Collective::share_of(std::size_t run) const {
  const auto found = std::ranges::lower_bound(shares, run, {}, &Share::run);
  return found != shares.end() && found->run == run ? &*found : nullptr;
}

Nanos Collective::longest_wait() const {
  return std::ranges::max(shares, {}, &Share::wait).wait;
}

std::int64_t Job::unmatched(std::size_t run) const {
  return std::ranges::count(calls[run], false, &Call::is_matched);
}

std::int64_t Job::unmatched() const {
  std::int64_t sum = 0;
  for (std::size_t run = 0; run < calls.size(); ++run) sum += unmatched(run);
  return sum;
}

Alignment align_ranks(const std::vector<RunPtr>& runs) {
  const auto looks_distributed = [](const RunPtr& run) {
    if (run->digest) return run->rank || !run->digest->calls[index_of(Side::Gpu)].calls.empty();
    return run->timeline && (run->rank || collective_symbols(*run->timeline).has(true));
  };
  if (runs.size() < 2 || std::ranges::none_of(runs, looks_distributed)) return {};
  std::string reason = obstacle(runs);
  if (!reason.empty()) return refuse(reason);
  // The host's waits overlap the GPU's, so only one side is used.
  for (const Side side : {Side::Gpu, Side::Host}) {
    std::vector<RankCalls> ranks;
    ranks.reserve(runs.size());
    for (const RunPtr& run : runs) ranks.push_back(calls_of_rank(*run, side));
    const std::vector<Channel> channels = channels_of(ranks);
    Job job = job_of(channels, align_clocks(runs, channels));
    job.world_size = world_size(*runs[0]);
    job.is_on_host = side == Side::Host;
    if (!job.collectives.empty()) return {std::move(job)};
    if (reason.empty()) reason = why_unmatched(channels);
  }
  return refuse(reason.empty() ? "they have no collectives in common" : reason);
}

std::optional<InnerJob> align_within(const Timeline& timeline) {
  for (const Side side : {Side::Gpu, Side::Host}) {
    InnerJob inner;
    std::vector<RankCalls> ranks;
    for (auto& [process, calls] : calls_by_process(timeline, side)) {
      inner.members.push_back(process);
      ranks.push_back({.calls = std::make_shared<const CollectiveCalls>(std::move(calls))});
    }
    if (ranks.size() < 2) continue;
    const Clocks one_clock{std::vector<Nanos>(ranks.size()),
                           std::vector<std::size_t>(ranks.size())};
    inner.job = job_of(channels_of(ranks), one_clock);
    inner.job.is_on_host = side == Side::Host;
    if (!inner.job.collectives.empty()) return inner;
  }
  return std::nullopt;
}

std::optional<std::int64_t> world_size(const Run& run) {
  const auto info = std::ranges::find(run.metadata, "distributedInfo", &JsonMember::key);
  if (info == run.metadata.end() || !info->json.starts_with('{')) return {};
  return whole_number(find_member(json_members(info->json), "world_size").value_or(""));
}

}  // namespace warpsight
