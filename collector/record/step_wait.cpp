#include "collector/record/step_wait.h"

#include <fmt/ranges.h>

#include "base/units.h"

namespace warpsight::collector {
namespace {

using spool::StepLog;
using spool::StepSignal;

// A range that merely repeats may be a layer, so a better sign of a step gets time to show.
std::chrono::seconds probation_of(StepSignal signal) {
  if (signal >= StepSignal::RootModule) return std::chrono::seconds(0);
  return std::chrono::seconds(signal == StepSignal::OutermostRange ? 2 : 5);
}

// How many steps may end before a gate that is asked to open now has taken effect.
std::int64_t steps_of_lead_in(const LiveSpool& live, const StepLog& log) {
  if (log.ends.size() < 2) return 2;
  // By the quickest of the last steps, since a stall says nothing of the next ones.
  constexpr std::int64_t kLastSteps = 8;
  spool::Ticks step = log.end_of(log.count) - log.end_of(log.count - 1);
  for (std::int64_t at = log.count - 1; at > std::max(log.oldest(), log.count - kLastSteps); --at)
    step = std::min(step, log.end_of(at) - log.end_of(at - 1));
  const spool::Ticks lead_in = live.ticks_in(std::chrono::milliseconds(300));
  return 2 + static_cast<std::int64_t>(lead_in / std::max<spool::Ticks>(step, 1));
}

}  // namespace

std::int64_t soonest_step(const LiveSpool& live) {
  std::int64_t soonest = spool::kFirstStepOfSplitJob;
  for (const auto& [serial, process] : live.processes()) {
    if (live.is_alive(process))
      soonest = std::max(soonest, process.steps.count + 1 + steps_of_lead_in(live, process.steps));
  }
  return soonest;
}

StepWait::StepWait(const LiveSpool& live, const CaptureRequest& request)
    : live_(live), wanted_{request.steps.value_or(1), request.first_step} {}

bool StepWait::is_near() const {
  return !wanted_.first || soonest_step(live_) >= *wanted_.first;
}

// Those that have stepped since capture began, by the most trusted signal among them.
spool::StepLogs StepWait::logs_to_take(bool is_last_chance) const {
  spool::StepLogs logs;
  StepSignal best = StepSignal::None;
  for (const auto& [serial, process] : live_.processes()) {
    const StepLog& log = process.steps;
    if (log.ends.empty() || log.ends.back() < wanted_.not_before) continue;
    const bool can_do_no_more = is_last_chance || !live_.is_alive(process);
    if (can_do_no_more && spool::choose_steps({{serial, &log}}, {wanted_.count, wanted_.first,
                                                                 wanted_.not_before, true})
                              .empty())
      continue;
    logs[serial] = &log;
    best = std::max(best, log.signal);
  }
  std::erase_if(logs, [best](const auto& entry) {
    return entry.second->signal < std::min(best, StepSignal::RootModule);
  });
  return logs;
}

// The ranks that have a process here, and none among `logs`.
std::set<std::int32_t> StepWait::ranks_beside(const spool::StepLogs& logs) const {
  std::set<std::int32_t> ranks;
  if (logs.empty()) return ranks;
  // A launcher may have a rank too, among the nodes.
  const std::int32_t size = live_.processes().at(logs.begin()->first).world_size;
  for (const auto& [serial, process] : live_.processes()) {
    if (process.rank >= 0 && process.world_size == size) ranks.insert(process.rank);
  }
  for (const auto& entry : logs) ranks.erase(live_.processes().at(entry.first).rank);
  return ranks;
}

bool StepWait::is_part_of_a_job() const {
  std::set<std::int32_t> ranks;
  std::int32_t size = 0;
  for (const auto& [serial, process] : live_.processes()) {
    if (process.rank >= 0) ranks.insert(process.rank);
    size = std::max(size, process.world_size);
  }
  return std::ssize(ranks) < size;
}

bool StepWait::look(bool is_last_chance) {
  spool::StepLogs logs = logs_to_take(is_last_chance);
  spool::WantedSteps wanted = wanted_;
  wanted.is_last_chance = is_last_chance || std::ranges::none_of(logs, [this](const auto& entry) {
                            return live_.is_alive(live_.processes().at(entry.first));
                          });
  if (!wanted.first && is_part_of_a_job()) wanted.first = spool::kFirstStepOfSplitJob;
  const spool::Ticks now = live_.now();
  spool::StepLogs ready;
  spool::Ticks longest = 0;
  for (const auto& [serial, log] : logs) {
    const bool is_trusted = now >= log->first_seen + live_.ticks_in(probation_of(log->signal));
    const auto alone = spool::choose_steps({{serial, log}}, wanted);
    if (alone.empty() || (!is_trusted && !is_last_chance)) continue;
    ready[serial] = log;
    const std::int64_t first = alone.begin()->second;
    longest = std::max(longest, log->end_of(first + wanted.count - 1) - log->end_of(first - 1));
  }
  if (ready.empty()) return first_was_ready_.reset(), false;

  // The others get as long again, and more, since a rank may never step.
  if (!first_was_ready_) first_was_ready_ = now;
  const bool has_waited = is_last_chance || now > *first_was_ready_ + 3 * longest +
                                                      live_.ticks_in(std::chrono::seconds(10));
  if (!has_waited && (ready.size() < logs.size() || !ranks_beside(ready).empty())) return false;
  wanted.is_last_chance |= has_waited;
  firsts_ = spool::choose_steps(ready, wanted);
  if (firsts_.empty() && has_waited) {
    for (const auto& entry : ready) firsts_.merge(spool::choose_steps({entry}, wanted));
  }
  ranks_left_out_ = ranks_beside(ready);
  return !firsts_.empty();
}

spool::Excerpt StepWait::excerpt() const {
  spool::Excerpt excerpt{.from = spool::kForEver, .to = 0};
  for (const auto& [serial, first] : firsts_) {
    const StepLog& log = live_.processes().at(serial).steps;
    spool::StepBounds& bounds = excerpt.steps[serial] = {log.tid, first};
    for (std::int64_t step = first - 1; step < first + wanted_.count; ++step)
      bounds.times.push_back(log.end_of(step));
    excerpt.from = std::min(excerpt.from, bounds.times.front());
    excerpt.to = std::max(excerpt.to, bounds.times.back());
  }
  return excerpt;
}

std::vector<std::string> StepWait::remarks() const {
  std::vector<std::string> remarks;
  if (!ranks_left_out_.empty()) {
    remarks.push_back(fmt::format(
        "Not every rank made the steps, so these are cut where the others' began and ended: {}",
        fmt::join(ranks_left_out_, ", ")));
  }
  if (wanted_.first && firsts_.begin()->second != *wanted_.first)
    remarks.push_back(fmt::format("Step {} began before capture did", *wanted_.first));
  return remarks;
}

std::string StepWait::describe() const {
  const auto& [serial, first] = *firsts_.begin();
  const std::string_view signal = spool::describe_signal(live_.processes().at(serial).steps.signal);
  if (wanted_.count == 1) return fmt::format("step {}, which ends with {}", first, signal);
  return fmt::format("steps {} to {}, each ending with {}", first, first + wanted_.count - 1,
                     signal);
}

std::int64_t StepWait::steps_made() const {
  std::int64_t most = 0;
  for (const auto& entry : live_.processes()) most = std::max(most, entry.second.steps.count);
  return most;
}

std::int64_t StepWait::steps_to_offer() const {
  std::int64_t most = 0;
  for (const auto& [serial, process] : live_.processes()) {
    const std::int64_t first = std::max(process.steps.first_after(wanted_.not_before),
                                        wanted_.first.value_or(spool::kWarmUpSteps + 1));
    most = std::max(most, process.steps.count - first + 1);
  }
  return std::min(most, wanted_.count);
}

std::string StepWait::shortfall() const {
  if (steps_made() == 0)
    return "no step: it ran no optimizer, root module or NVTX range again and again";
  return fmt::format("{}, too few to take {} {}", format_count(steps_made(), "step"), wanted_.count,
                     wanted_.first            ? fmt::format("from step {} on", *wanted_.first)
                     : wanted_.not_before > 0 ? "since capture began"
                     : is_part_of_a_job()
                         ? fmt::format("from step {} on", spool::kFirstStepOfSplitJob)
                         : "after the warm-up");
}

}  // namespace warpsight::collector
