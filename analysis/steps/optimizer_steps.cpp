#include <algorithm>
#include <map>

#include "analysis/names/traits.h"
#include "analysis/steps/guesses.h"
#include "analysis/steps/marks.h"
#include "analysis/steps/rounds.h"

namespace warpsight {
namespace {

// A GAN's critic can have five turns to the generator's one.
constexpr std::size_t kMostTurns = 6;
// The first rounds are enough to show a pattern.
constexpr std::size_t kMostRounds = 60;

// Drops each call that another follows with next to no work in between.
std::vector<EventId> last_of_each_burst(const Timeline& timeline, const std::vector<EventId>& calls,
                                        const WorkLog& work) {
  std::vector<std::int64_t> between;
  for (std::size_t i = 1; i < calls.size(); ++i) {
    const Interval gap{timeline.end(calls[i - 1]), timeline.start(calls[i])};
    between.push_back(work.events().empty() ? gap.length() : work.size_of(gap));
  }
  if (between.empty()) return calls;
  // Up to four optimizers in a row leave a quarter of the gaps full.
  std::vector<std::int64_t> sorted = between;
  std::ranges::sort(sorted);
  const std::int64_t full = sorted[sorted.size() * 4 / 5];
  std::vector<EventId> kept;
  for (std::size_t i = 0; i < calls.size(); ++i) {
    if (i == between.size() || between[i] * 20 >= full) kept.push_back(calls[i]);
  }
  return kept;
}

struct Round {
  std::pair<StringId, std::int64_t> optimizer;  // Its name, and how much it launches.
  std::map<SymbolId, std::int64_t> work;

  bool operator==(const Round&) const = default;
  bool has_work_beyond(const Round& other) const {
    std::int64_t all = 0;
    std::int64_t beyond = 0;
    for (const auto& [symbol, count] : work) {
      const auto found = other.work.find(symbol);
      all += count;
      beyond += std::max<std::int64_t>(0, count - (found == other.work.end() ? 0 : found->second));
    }
    return beyond * 20 > all;
  }
  // A round that only adds to the other is a step that also logs, evaluates or compiles.
  bool is_another_turn(const Round& other) const {
    return optimizer != other.optimizer || (has_work_beyond(other) && other.has_work_beyond(*this));
  }
};

// How many rounds make a step. The first round has no known start, and is left out.
std::size_t turns_in_a_step(const Timeline& timeline, const std::vector<EventId>& calls,
                            const WorkLog& work) {
  std::vector<Round> rounds;
  for (std::size_t i = 1; i < std::min(calls.size(), kMostRounds); ++i) {
    Round& round = rounds.emplace_back();
    round.optimizer = {timeline.symbol(calls[i]).name, work.size_of(timeline.interval(calls[i]))};
    const IdRange<std::size_t> part =
        work.during({timeline.end(calls[i - 1]), timeline.end(calls[i])});
    for (std::size_t at = part.first; at < part.last; ++at)
      ++round.work[timeline.events.symbol[work.events()[at]]];
  }
  for (std::size_t turns = 1; turns <= kMostTurns && 2 * turns <= rounds.size() + 1; ++turns) {
    std::size_t alike = 0;
    for (std::size_t i = turns; i < rounds.size(); ++i)
      alike += rounds[i].is_another_turn(rounds[i - turns]) ? 0U : 1U;
    // Optimizers build their state in their first call, so the first turns may differ.
    const std::size_t pairs = rounds.size() - turns;
    if (alike > 0 && alike + std::min(turns, pairs / 2) + pairs / 10 >= pairs) return turns;
  }
  return 1;
}

}  // namespace

Steps optimizer_steps(const Timeline& timeline) {
  Calls calls = calls_of(
      timeline, [](std::string_view name, Kind) { return has_trait(name, Trait::OptimizerStep); });
  // An optimizer that runs inside the backward pass steps once for each parameter.
  std::erase_if(calls.events, [&](EventId call) {
    const EventId around = timeline.parent(call);
    return timeline.has_flag(call, kUnclosed) ||
           (around != kNoEvent && timeline.kind(around) == Kind::Op);
  });
  if (calls.events.size() < 2) return {};
  const WorkLog work(timeline, calls.thread);
  const std::vector<EventId> ends = last_of_each_burst(timeline, calls.events, work);
  const std::size_t turns = turns_in_a_step(timeline, ends, work);
  std::vector<Nanos> bounds = {0};
  for (std::size_t i = turns - 1; i < ends.size(); i += turns)
    bounds.push_back(timeline.end(ends[i]));
  if (bounds.size() < 3) return {};
  const std::string how = "taken from the ends of Optimizer.step";
  return {StepSource::Optimizer,
          turns == 1 ? how : how + ", " + std::to_string(turns) + " turns to a step",
          steps_between(bounds), calls.thread};
}

}  // namespace warpsight
