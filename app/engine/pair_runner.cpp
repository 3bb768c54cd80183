#include "app/engine/pair_runner.h"

#include <fmt/core.h>

#include "analysis/compare/recorded_side.h"
#include "app/engine/repeated_runs.h"
#include "base/statistics.h"
#include "base/text.h"
#include "base/units.h"
#include "collector/record/timed_run.h"
#include "storage/model/secrets.h"

namespace warpsight {
namespace {

using collector::Method;
using collector::Turn;

constexpr Nanos kOneSecond = 1'000'000'000;
constexpr std::array kWordsForSides = {kBeforeSide, kAfterSide};

// Options that choose a part of each run need the whole of it, or choose it themselves.
std::string why_runs_must_be_whole(const SidesRequest& request) {
  const collector::Capture& capture = request.capture;
  const bool is_window = capture.delay > 0 || capture.duration || capture.between_profiler_calls;
  return request.wants_whole_runs || is_window ? "the options ask for runs as they are recorded"
                                               : "";
}

// A side that hangs in its turn only costs the turns, so it is given up sooner.
collector::Patience patience_after(Nanos longest_run, bool takes_turns) {
  if (longest_run == 0) return {.longest_idle = 300 * kOneSecond};
  if (takes_turns)
    return {std::max(60 * kOneSecond, 10 * longest_run), std::max(5 * kOneSecond, 2 * longest_run)};
  return {std::max(300 * kOneSecond, 20 * longest_run), std::max(60 * kOneSecond, 3 * longest_run)};
}

std::string exit_with(const collector::Ending& ending) {
  return fmt::format("exited with status {}", ending.status);
}

}  // namespace

struct PairRunner::Contestant {
  Contestant(std::size_t of_side, const Progress& progress) : side(of_side), quiet(progress) {}

  std::size_t side;
  QuietRun quiet;
  std::optional<collector::TimedRun> run;
};

PairRunner::PairRunner(const SidesRequest& request, const OutputName& name, Progress& progress,
                       const std::optional<PairFacts>& earlier)
    : request_(request),
      name_(name),
      progress_(progress),
      order_of_pairs_(request.seed),
      order_of_turns_(~request.seed),
      plan_(collector::plan_without_rehearsal()),
      has_pairs_(earlier.has_value()) {
  std::string why_whole = why_runs_must_be_whole(request);
  if (earlier && earlier->recorded_steps > 0) {
    plan_.warm_up = static_cast<std::uint32_t>(
        std::clamp<std::int64_t>(earlier->warm_up_steps, 1, std::int64_t{spool::kFirstSteps}));
    plan_.recorded = static_cast<std::uint32_t>(earlier->recorded_steps);
    plan_.start_together = !earlier->has_set_up;
    if (!why_whole.empty())
      throw Error(request.output.string() + ": its runs were made with other options");
  } else if (earlier && !earlier->why_no_turns.empty()) {
    why_whole = earlier->why_no_turns;
  }
  is_planned_ = !why_whole.empty();
  if (is_planned_) plan_ = {.why_no_turns = why_whole};
}

void PairRunner::check_time(std::size_t side) {
  progress_.check();
  const auto now = std::chrono::steady_clock::now();
  if (!request_.time_limit ||
      std::chrono::nanoseconds(now - began_).count() <= *request_.time_limit)
    return;
  const std::string message =
      fmt::format("{}: it was still running at the time limit of {}", request_.sides[side].shown(),
                  format_duration(*request_.time_limit));
  // A pair that gives up its turns is run again, so it may take longer than others.
  const bool is_hung =
      longest_pair_.count() > 0 && now - pair_began_ > 3 * longest_pair_ + std::chrono::seconds(2);
  if (!is_hung) throw OutOfTime(message);
  failure_ = {side, "seemed to hang"};
  throw Error(message + ", and far longer than before, so it seemed to hang");
}

std::unique_ptr<PairRunner::Contestant> PairRunner::start(std::size_t side,
                                                          const collector::TurnPlan* plan) {
  check_time(side);
  const bool takes_turns = plan != nullptr && plan->method == Method::Turns;
  collector::Patience patience = request_.time_limit && !takes_turns
                                     ? collector::Patience()
                                     : patience_after(longest_run_, takes_turns);
  patience.check = [this, side] { check_time(side); };
  auto contestant = std::make_unique<Contestant>(side, progress_);
  const SideCommand& command = request_.sides[side];
  contestant->run.emplace(
      collector::RecordCall{{{"/bin/sh", "-c", command.line}, command.folder, command.environment},
                            request_.capture,
                            std::string(kWordsForSides[side]),
                            name_.restore_folder(),
                            contestant->quiet.watcher},
      plan, side, std::move(patience));
  return contestant;
}

std::vector<Run> PairRunner::finish(Contestant& contestant) {
  const SideCommand& command = request_.sides[contestant.side];
  const collector::Recording recording = contestant.run->finish();
  const ScratchSpool scratch(recording.spool);
  if (contestant.run->has_hung()) {
    const std::uint32_t steps = contestant.run->steps_done();
    failure_ = {contestant.side, "seemed to hang"};
    throw Error(
        fmt::format("{}: it seemed to hang{}, and was killed after {}. If it needs longer, "
                    "give a --time-limit",
                    command.shown(), steps > 0 ? " after " + format_count(steps, "step") : "",
                    format_duration(recording.ending.wall)));
  }
  // A run that has finished is read to its end, even after Ctrl+C.
  if (recording.ending.status != 0) {
    if (!progress_.stop_token().stop_requested())
      failure_ = {contestant.side, exit_with(recording.ending)};
    contestant.quiet.check(recording.ending, command.shown(), command.advice);
  }
  if (recording.ran_out_of_room)
    throw Error(request_.output.string() + ": there is no room on its disk for another run");
  Progress reading;
  return collector::read_recording(recording.spool, reading);
}

void PairRunner::plan_by(const std::array<collector::Rehearsal, 2>& rehearsals) {
  for (std::size_t side = 0; side < 2; ++side)
    rests_alone_[side] = collector::rest_in_usual_step(rehearsals[side]);
  plan_ = collector::plan_turns(rehearsals, has_pairs_ ? &plan_ : nullptr);
  if (!request_.allows_turns && plan_.method == Method::Turns)
    plan_.go_in_sequence("--no-turns was given");
}

void PairRunner::warm_up() {
  for (std::size_t round = 0; round < request_.warm_up_runs; ++round) {
    std::array<collector::Rehearsal, 2> rehearsals;
    for (std::size_t side = 0; side < 2; ++side) {
      progress_.begin(fmt::format("Warming up: {}", kWordsForSides[side]));
      const std::unique_ptr<Contestant> contestant = start(side, nullptr);
      contestant->run->run_to_end();
      rehearsals[side] = contestant->run->rehearsal();
      finish(*contestant);
      longest_run_ = std::max(longest_run_, rehearsals[side].wall);
    }
    if (!is_planned_ && round + 1 == request_.warm_up_runs) plan_by(rehearsals);
  }
  is_planned_ |= request_.warm_up_runs > 0;
}

void PairRunner::keep(Contestant& contestant, PairFacts facts, std::vector<RunPtr>& runs) {
  const SideCommand& command = request_.sides[contestant.side];
  const std::string_view side = kWordsForSides[contestant.side];
  facts.why_no_turns = plan_.why_no_turns;
  facts.warm_up_steps = plan_.warm_up;
  facts.recorded_steps = contestant.run->steps_done() >= plan_.recorded ? plan_.recorded : 0;
  facts.has_set_up = !plan_.start_together;
  facts.steps_made = contestant.run->steps_done();
  facts.timing = contestant.run->timing(allowed_error_);
  std::vector<Run> ranks = finish(contestant);
  for (Run& run : ranks) {
    if (run.timeline->size() == 0) {
      std::string causes;
      for (const Diagnostic& each : run.diagnostics.all()) causes += '\n' + each.message;
      throw Error(fmt::format("{}: there is nothing to compare.{}", command.shown(), causes));
    }
    run.source = valid_utf8(mask_secrets(command.line));
    run.label.insert(side.size(), fmt::format(" {}", facts.number));
    std::erase_if(run.metadata,
                  [](const JsonMember& member) { return member.key == spool::kCommandFact; });
    run.metadata.push_back({std::string(spool::kCommandFact), json_quote(run.source)});
    run.metadata.push_back({std::string(kSideKey), json_quote(side)});
    add_commit(command.commit, run);
    add_pair_facts(facts, run);
  }
  for (Run& run : ranks) runs.push_back(std::make_shared<const Run>(std::move(run)));
}

PairRunner::Mishap PairRunner::mishap_of(Contestant& contestant) {
  const std::string_view side = kWordsForSides[contestant.side];
  const SideCommand& command = request_.sides[contestant.side];
  const collector::Recording recording = contestant.run->finish();
  const ScratchSpool scratch(recording.spool);
  progress_.check();
  if (contestant.run->has_hung()) return {fmt::format("{} hung while the other was stopped", side)};
  try {
    contestant.quiet.check(recording.ending, command.shown(),
                           "If both sides use the same files, give --no-turns.");
  } catch (const Error&) {
    return {
        .why_no_turns = fmt::format(
            "{} failed twice while the other was alive, as if both wanted one port, lock or memory",
            side),
        .failure = {{contestant.side, exit_with(recording.ending)}},
        .error = std::current_exception()};
  }
  Mishap mishap{fmt::format("{} does not always make as many steps", side), true};
  if (const std::uint32_t steps = contestant.run->steps_done();
      steps < plan_.last - plan_.last / 10) {
    mishap.failure = {contestant.side,
                      fmt::format("ended after {} of its {} steps", steps, plan_.last)};
    mishap.error = std::make_exception_ptr(Error(command.shown() + ": it " + mishap.failure->what));
  }
  return mishap;
}

std::optional<PairRunner::Mishap> PairRunner::run_turns(const Pair& pair, std::size_t latest) {
  std::vector<Turn> turns = collector::turns_of(plan_, order_of_turns_);
  if (plan_.are_single_threaded && plan_.start_together)
    turns = collector::sample_of(std::move(turns), spread_, allowed_error_, order_of_turns_);
  for (const Turn& turn : turns) {
    const bool is_side_by_side = turn.use == Turn::Use::SideBySide;
    if (is_side_by_side) {
      for (const auto& contestant : pair) contestant->run->begin_turn(turn);
    }
    for (const std::size_t side : {turn.first_side, 1 - turn.first_side}) {
      collector::TimedRun& run = *pair[side]->run;
      if (!is_side_by_side)
        run.begin_turn(turn, plan_.are_single_threaded ? &*pair[latest]->run : nullptr);
      latest = side;
      if (!run.wait_for_end_of_turn()) return mishap_of(*pair[side]);
    }
    progress_.advance(share_of(turn.last_step, plan_.last));
  }
  spread_.add_pair(pair[0]->run->turns(), pair[1]->run->turns());
  return std::nullopt;
}

std::optional<PairRunner::Mishap> PairRunner::take_turns(const Order& order, const PairFacts& facts,
                                                         std::vector<RunPtr>& runs) {
  Pair pair;
  for (const std::size_t side : order) {
    if (plan_.start_together) pair[side] = start(side, &plan_);
  }
  for (const std::size_t side : order) {
    if (!pair[side]) pair[side] = start(side, &plan_);
    if (!pair[side]->run->wait_for_first_turn()) return mishap_of(*pair[side]);
  }
  if (std::optional<Mishap> mishap = run_turns(pair, order[1])) return mishap;
  for (const std::size_t side : order) {
    // Timers run on while a side is stopped, so a loop that is paced by the clock rests less.
    if (pair[side]->run->rest_in_a_step() >= rests_alone_[side] * 3 / 4) continue;
    return Mishap{fmt::format("the waits of {} pass while it is stopped", kWordsForSides[side])};
  }
  for (const std::size_t side : order) {
    if (!pair[side]->run->run_to_end() || pair[side]->run->has_failed())
      return mishap_of(*pair[side]);
  }
  for (const std::size_t side : order) keep(*pair[side], facts, runs);
  has_taken_turns_ = true;
  return std::nullopt;
}

// Two sides that want one port fail every time. A failure that comes and goes is the program's own.
bool PairRunner::try_turns(const Order& order, const PairFacts& facts, std::vector<RunPtr>& runs) {
  const std::optional<Mishap> mishap = take_turns(order, facts, runs);
  if (!mishap) return true;
  pair_began_ = std::chrono::steady_clock::now();
  if (mishap->failure && (has_taken_turns_ || !take_turns(order, facts, runs))) {
    failure_ = mishap->failure;
    std::rethrow_exception(mishap->error);
  }
  plan_.go_in_sequence(mishap->why_no_turns);
  if (mishap->steps_vary) plan_.last = 0;
  return false;
}

void PairRunner::run_in_sequence(const Order& order, const PairFacts& facts,
                                 std::vector<RunPtr>& runs) {
  std::array<collector::Rehearsal, 2> rehearsals;
  for (const std::size_t side : order) {
    const std::unique_ptr<Contestant> contestant = start(side, &plan_);
    contestant->run->run_to_end();
    rehearsals[side] = contestant->run->rehearsal();
    keep(*contestant, facts, runs);
    longest_run_ = std::max(longest_run_, rehearsals[side].wall);
  }
  has_pairs_ = true;
  if (!std::exchange(is_planned_, true)) plan_by(rehearsals);
}

void PairRunner::run_pair(const PairFacts& facts, const std::string& title,
                          std::vector<RunPtr>& runs) {
  const std::size_t first = order_of_pairs_() % 2;
  const Order order = {first, 1 - first};
  pair_began_ = std::chrono::steady_clock::now();
  progress_.begin(title);
  if (plan_.method != Method::Turns || !try_turns(order, facts, runs)) {
    progress_.begin(title);
    run_in_sequence(order, facts, runs);
  }
  longest_pair_ = std::max<std::chrono::nanoseconds>(
      longest_pair_, std::chrono::steady_clock::now() - pair_began_);
}

}  // namespace warpsight
