#include "analysis/ranks/blame.h"

#include <algorithm>
#include <map>
#include <numeric>

#include "analysis/index/gpu_activity.h"
#include "analysis/run/digest.h"
#include "base/statistics.h"

namespace warpsight {
namespace {

using TimedDelays = std::vector<std::pair<Nanos, const Delay*>>;

// A rank that is late because it waited in another group only passes the delay on. `earlier` has
// the delays of the rank that `waiter` waited for, in time order.
std::size_t first_cause(const Job& job, const Collective::Share& waiter, Nanos late_entry,
                        const TimedDelays& earlier) {
  constexpr int kMostEarlier = 256;
  std::map<std::size_t, Nanos> lost_to;
  auto delay = earlier.rbegin();
  for (int i = 0; i < kMostEarlier && delay != earlier.rend(); ++i, ++delay) {
    if (delay->first >= late_entry) continue;
    // The two were level when they last met.
    if (job.collectives[delay->second->collective].share_of(waiter.run) != nullptr) break;
    lost_to[delay->second->culprit] += delay->second->time;
  }
  lost_to.erase(waiter.run);
  const auto most =
      std::ranges::max_element(lost_to, {}, [](const auto& entry) { return entry.second; });
  return most != lost_to.end() && most->second * 2 > waiter.wait ? most->first : waiter.waited_for;
}

// A delay for each share, in the order in which their waits ended.
std::vector<Delay> delays_of(const Job& job) {
  const auto entry_of = [&](const Collective::Share& share) {
    return share.entry + job.offsets[share.run];
  };
  std::vector<std::pair<Nanos, std::size_t>> order;
  order.reserve(job.collectives.size());
  for (const Collective& collective : job.collectives)
    order.emplace_back(entry_of(*collective.share_of(collective.last)), order.size());
  std::ranges::sort(order);

  std::vector<Delay> delays;
  std::size_t count = 0;
  for (const Collective& collective : job.collectives) count += collective.shares.size();
  delays.reserve(count);  // So they stay in place.
  struct Past {
    TimedDelays delays;
    std::vector<Interval> waited;  // The stretches in which it has waited, in order and apart.
  };
  std::vector<Past> of_run(job.offsets.size());
  for (const auto& [last_entry, index] : order) {
    for (const Collective::Share& share : job.collectives[index].shares) {
      const Interval wait{entry_of(share), entry_of(share) + share.wait};
      Delay delay{index, share.run, share.event, share.waited_for, share.wait};
      if (share.wait > 0) {
        delay.culprit = first_cause(job, share, last_entry, of_run[share.waited_for].delays);
        std::vector<Interval>& before = of_run[share.run].waited;
        Interval joined = wait;
        for (; !before.empty() && before.back().end > wait.begin; before.pop_back()) {
          delay.time -= overlap(before.back(), wait);
          joined = {std::min(joined.begin, before.back().begin),
                    std::max(joined.end, before.back().end)};
        }
        before.push_back(joined);
      }
      of_run[share.run].delays.emplace_back(last_entry, &delays.emplace_back(delay));
    }
  }
  return delays;
}

// By collective: whether each rank that has steady steps issued it in them. Empty if none is.
std::vector<bool> in_steady_steps(const Job& job,
                                  const std::vector<std::optional<Interval>>& steady) {
  std::vector<bool> inside;
  if (std::ranges::count(steady, std::optional<Interval>()) == std::ssize(steady)) return inside;
  for (const Collective& collective : job.collectives) {
    inside.push_back(std::ranges::all_of(collective.shares, [&](const Collective::Share& share) {
      return !steady[share.run] || steady[share.run]->contains(share.issued);
    }));
  }
  if (std::ranges::count(inside, true) == 0) inside.clear();
  return inside;
}

// Fills in the counted part of each delay, and the sums.
void count_delays(const Job& job, const std::vector<bool>& is_steady, Blame& blame) {
  const std::size_t count = job.offsets.size();
  std::vector<std::size_t> first_of_run(count, SIZE_MAX);
  for (const Delay& delay : blame.delays) {
    if (first_of_run[delay.run] == SIZE_MAX) first_of_run[delay.run] = delay.collective;
  }
  blame.costs = blame.left_out = std::vector<Nanos>(count);
  std::vector<Nanos> late_starts(count);
  std::vector<Nanos> in_sends(count);
  for (Delay& delay : blame.delays) {
    const Collective& collective = job.collectives[delay.collective];
    if (delay.time <= std::max(job.typical_error, collective.error)) continue;
    // Profilers start at different moments, and the first collective makes up the difference.
    const bool is_first = first_of_run[delay.run] == delay.collective &&
                          first_of_run[delay.culprit] == delay.collective;
    const Nanos head_start = job.offsets[delay.culprit] - job.offsets[delay.run];
    const Nanos late_start = is_first ? std::clamp<Nanos>(head_start, 0, delay.time) : 0;
    if (is_steady.empty()) {
      delay.counted = delay.time;
      late_starts[delay.culprit] += late_start;
    } else if (is_steady[delay.collective]) {
      delay.counted = delay.time - late_start;
    }
    blame.costs[delay.culprit] += delay.counted;
    blame.left_out[delay.culprit] += delay.time - delay.counted;
    if (collective.is_send) in_sends[delay.culprit] += delay.counted;
  }
  blame.by_cost.resize(count);
  std::iota(blame.by_cost.begin(), blame.by_cost.end(), 0);
  std::ranges::stable_sort(blame.by_cost, std::greater(),
                           [&](std::size_t run) { return blame.costs[run]; });
  const Nanos others = std::ssize(job.offsets) - 1;
  for (Nanos& sum : blame.costs) sum /= others;
  for (Nanos& sum : blame.left_out) sum /= others;
  blame.from_late_start = late_starts[blame.by_cost[0]] / others;
  blame.in_sends = in_sends[blame.by_cost[0]] / others;
}

// Whether no rank loses a hundredth of its time to the costliest.
bool is_trivial(const std::vector<RunPtr>& runs, const Blame& blame,
                const std::vector<std::optional<Interval>>& steady) {
  std::vector<Nanos> lost(runs.size());
  for (const Delay& delay : blame.delays) {
    if (delay.culprit == blame.by_cost[0]) lost[delay.run] += delay.counted;
  }
  for (std::size_t run = 0; run < runs.size(); ++run) {
    const Nanos span =
        blame.is_of_steady_steps && steady[run] ? steady[run]->length() : wall_of(*runs[run]);
    if (lost[run] > 0 && lost[run] >= span / 100) return false;
  }
  return true;
}

// The time in which all ranks are recording their communication, and are in their steady steps.
Interval shared_window(const Job& job, const Blame& blame,
                       const std::vector<std::optional<Interval>>& steady) {
  Interval window{0, INT64_MAX};
  const auto narrow = [&window](Nanos begin, Nanos end) {
    window = {std::max(window.begin, begin), std::min(window.end, end)};
  };
  for (std::size_t run = 0; run < job.calls.size(); ++run) {
    if (job.calls[run].empty()) continue;
    narrow(job.calls[run].front().span.begin, job.calls[run].back().span.end);
    // Not to the steps' end, since the GPU may run far behind the host.
    if (blame.is_of_steady_steps && steady[run])
      narrow(steady[run]->begin + job.offsets[run], INT64_MAX);
  }
  return window.begin < window.end ? window : Interval{0, INT64_MAX};
}

Nanos time_in_calls(const std::vector<Job::Call>& calls, Interval window, bool only_unmatched) {
  Nanos time = 0;
  for (const Job::Call& call : calls) {
    if (only_unmatched && call.is_matched) continue;
    time += overlap(call.span, window);
    window.begin = std::max(window.begin, call.span.end);
  }
  return time;
}

// A rank can enter last because it was held up in a call that has no match, or only because of its
// place in a pipeline. One that is truly slow also spends less time communicating than the rest.
std::optional<Blame::Verdict> doubt(const std::vector<RunPtr>& runs, const Job& job,
                                    const Blame& blame, Interval window) {
  const Nanos highest = blame.costs[blame.by_cost[0]];
  std::vector<Nanos> communicating;
  bool is_incomplete = false;
  for (std::size_t run = 0; run < runs.size(); ++run) {
    communicating.push_back(time_in_calls(job.calls[run], window, false));
    const Nanos span = std::min(window.length(), wall_of(*runs[run]));
    is_incomplete |=
        time_in_calls(job.calls[run], window, true) > std::max(span / 100, highest / 4);
  }
  if (blame.verdict == Blame::Verdict::Trivial)
    return is_incomplete ? std::optional(Blame::Verdict::Unknown) : std::nullopt;
  const Nanos clearly_less = median_of(communicating) - highest / 4;
  if (communicating[blame.by_cost[0]] <= clearly_less) return std::nullopt;
  if (is_incomplete) return Blame::Verdict::Unknown;
  Nanos sends_less_rest = 0;
  for (const Delay& delay : blame.delays)
    sends_less_rest += job.collectives[delay.collective].is_send ? delay.counted : -delay.counted;
  if (sends_less_rest <= 0) return std::nullopt;
  // If another rank works clearly longer, the sends were matched wrongly.
  return std::ranges::min(communicating) <= clearly_less ? Blame::Verdict::Unknown
                                                         : Blame::Verdict::Pipeline;
}

}  // namespace

Blame blame_of(const std::vector<RunPtr>& runs, const Job& job,
               const std::vector<std::optional<Interval>>& steady) {
  Blame blame{.delays = delays_of(job)};
  const std::vector<bool> is_steady = in_steady_steps(job, steady);
  blame.is_of_steady_steps = !is_steady.empty();
  count_delays(job, is_steady, blame);
  const Nanos highest = blame.costs[blame.by_cost[0]];
  const Nanos next = blame.costs[blame.by_cost[1]];
  if (!is_trivial(runs, blame, steady))
    blame.verdict = highest / 2 >= next ? Blame::Verdict::OneRank : Blame::Verdict::TakeTurns;
  blame.verdict =
      doubt(runs, job, blame, shared_window(job, blame, steady)).value_or(blame.verdict);
  if (blame.finds_late_ranks() && highest - next > highest / 20) blame.costliest = blame.by_cost[0];
  return blame;
}

}  // namespace warpsight
