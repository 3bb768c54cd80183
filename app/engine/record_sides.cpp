#include "app/engine/record_sides.h"

#include <map>
#include <random>
#include <ranges>

#include <fmt/core.h>

#include "analysis/compare/gate.h"
#include "analysis/compare/recorded_side.h"
#include "app/engine/open.h"
#include "app/engine/pair_runner.h"
#include "app/engine/record.h"
#include "app/engine/save.h"
#include "app/engine/session.h"
#include "base/text.h"
#include "base/units.h"
#include "storage/model/secrets.h"

namespace warpsight {
namespace {

namespace fs = std::filesystem;
using SeriesClock = std::chrono::steady_clock;

// A long program gets these pairs even if they pass the usual time limit.
constexpr std::size_t kPairsPastUsualLimit = 5;
constexpr std::size_t kMostPairs = 200;
// All runs are in memory until they are saved.
constexpr std::int64_t kMostEventsOfPairs = 50'000'000;

void check_is_same_side(const Run& run, const SideCommand& side, const fs::path& file) {
  const std::string command = find_member(run.metadata, spool::kCommandFact).value_or("");
  const std::optional<std::string> commit = find_member(run.metadata, kCommitKey);
  if (command != valid_utf8(mask_secrets(side.line)))
    throw Error(
        fmt::format("{}: its run '{}' ran another command: {}", file.string(), run.label, command));
  if (commit && side.commit && *commit != side.commit->id)
    throw Error(
        fmt::format("{}: its run '{}' ran another commit: {}", file.string(), run.label, *commit));
  if (commit && side.commit &&
      find_member(run.metadata, kEditsKey).value_or("") != side.commit->edits)
    throw Error(
        fmt::format("{}: the tree has been edited since its run '{}'", file.string(), run.label));
}

// What a killed `ab` has left in place of `output`.
std::optional<fs::path> unfinished_file_of(const fs::path& output) {
  const std::string start = output.stem().string() + ".unfinished-";
  std::error_code unreadable;
  for (const fs::path& file :
       fs::directory_iterator(fs::absolute(output).parent_path(), unreadable)) {
    if (file.filename().string().starts_with(start) && file.extension() == ".warpsight")
      return output.parent_path() / file.filename();
  }
  return std::nullopt;
}

// The runs of the output. Those that are stored with no pair get the one that their order gives.
std::vector<RunPtr> runs_to_add_to(const SidesRequest& request, Progress& progress) {
  if (const auto left = unfinished_file_of(request.output); left && !fs::exists(request.output))
    throw Error(fmt::format("{}: there is no such file. A killed 'ab' has left its pairs in {}",
                            request.output.string(), left->string()));
  std::vector<RunPtr> runs = open_inputs({request.output.string()}, progress).runs;
  if (!have_recorded_sides(runs))
    throw Error(request.output.string() + ": it holds no comparison that 'ab' has made");
  std::map<std::pair<std::size_t, std::optional<std::int64_t>>, std::int64_t> counts;
  for (RunPtr& run : runs) {
    const std::size_t side = recorded_side(*run) == kBeforeSide ? kBefore : kAfter;
    check_is_same_side(*run, request.sides[side], request.output);
    if (pair_facts_of(*run)) continue;
    Run paired = *run;
    add_pair_facts(
        {.number = ++counts[{side, run->rank}], .why_no_turns = "the first runs of the file did"},
        paired);
    run = std::make_shared<const Run>(std::move(paired));
  }
  return runs;
}

// The run that failed is not kept, so the last one of its side says what became of it.
void note_failure(const SideFailure& failure, std::vector<RunPtr>& runs) {
  const std::string_view side = failure.side == kBefore ? kBeforeSide : kAfterSide;
  for (RunPtr& run : runs | std::views::reverse) {
    if (recorded_side(*run) != side) continue;
    Run noted = *run;
    noted.metadata.push_back({std::string(kNextFailureKey), json_quote(failure.what)});
    run = std::make_shared<const Run>(std::move(noted));
    return;
  }
}

// Keeps the runs so far beside the output, for when we are killed with no time to save them.
class Checkpoint {
 public:
  explicit Checkpoint(fs::path output)
      : file_(std::move(output.replace_extension(
            fmt::format("unfinished-{:08x}.warpsight", std::random_device()())))) {}

  const fs::path& file() const { return file_; }

  void save_if_due(const std::vector<RunPtr>& runs) {
    constexpr int kRunningPerSaving = 50;
    const SeriesClock::time_point began = SeriesClock::now();
    if (began < due_) return;
    try {
      Progress unseen;
      save_runs(runs, file_, unseen);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the last save says what is wrong.
    }
    due_ = began + kRunningPerSaving * (SeriesClock::now() - began);
  }

 private:
  fs::path file_;
  SeriesClock::time_point due_;
};

class Series {
 public:
  Series(const SidesRequest& request, RecordedSides& recorded)
      : request_(request), recorded_(recorded) {}

  Comparison verdict_so_far() {
    CompareOptions options = request_.compare;
    options.wants_rows = false;
    while (judged_.size() < recorded_.runs.size()) {
      const RunPtr& run = recorded_.runs[judged_.size()];
      judged_.push_back(request_.scope.is_whole_run()
                            ? run
                            : std::make_shared<const Run>(restrict_to(*run, request_.scope)));
    }
    const auto side = [&](std::string_view name) {
      return session_.analysed(runs_recorded_as(judged_, name), {});
    };
    return compare({side(kBeforeSide), side(kAfterSide)}, options);
  }

  // Why no more than `pairs` new ones are to be run. Empty if there is room for another.
  std::string limit_reached(std::size_t pairs, SeriesClock::duration last_pair) const {
    const Nanos at_end = std::chrono::nanoseconds(SeriesClock::now() - began_ + last_pair).count();
    const Nanos limit = request_.time_limit.value_or(kUsualTimeLimit);
    const bool is_limited =
        request_.time_limit || (!request_.runs && pairs >= kPairsPastUsualLimit);
    if (is_limited && at_end > limit)
      return "another pair would pass the time limit of " + format_duration(limit);
    if (request_.runs || pairs < kPairsPastUsualLimit) return {};
    if (pairs == kMostPairs) return fmt::format("{} pairs are the most at one time", kMostPairs);
    return recorded_.event_count() > kMostEventsOfPairs ? "more runs would fill the memory" : "";
  }

 private:
  const SidesRequest& request_;
  RecordedSides& recorded_;
  std::vector<RunPtr> judged_;  // Their parts that are in the scope.
  Session session_;
  SeriesClock::time_point began_ = SeriesClock::now();
};

}  // namespace

std::string SideCommand::shown() const {
  return valid_utf8(mask_secrets(line)) + (place.empty() ? "" : " (in " + place + ")");
}

bool RecordedSides::has_both_sides() const {
  return !runs_recorded_as(runs, kBeforeSide).empty() &&
         !runs_recorded_as(runs, kAfterSide).empty();
}

std::int64_t RecordedSides::event_count() const {
  std::int64_t events = 0;
  for (const RunPtr& run : runs) events += static_cast<std::int64_t>(run->timeline->size());
  return events;
}

RecordedSides record_sides(const SidesRequest& request, const OutputName& name, Progress& progress,
                           const std::function<void(const Standing&)>& on_pair) {
  check_can_save(request.output);
  RecordedSides recorded;
  Series series(request, recorded);
  std::optional<PairFacts> earlier;
  if (request.adds_to_output) {
    recorded.runs = runs_to_add_to(request, progress);
    recorded.earlier_runs = recorded.runs.size();
    earlier = pair_facts_of(*recorded.runs.back());
  }
  PairRunner runner(request, name, progress, earlier);
  runner.warm_up();
  PairFacts facts{
      .series = earlier ? earlier->series : fmt::format("{:08x}", std::random_device()()),
      .number = earlier ? earlier->number : 0,
      .is_open_ended = earlier || !request.runs,
      .min_change = request.compare.min_change || !earlier ? request.compare.min_change
                                                           : earlier->min_change};
  Checkpoint checkpoint(request.output);
  recorded.checkpoint = checkpoint.file();
  const std::int64_t last = facts.number + static_cast<std::int64_t>(request.runs.value_or(0));
  try {
    for (std::size_t pairs = 1; recorded.why_unsettled.empty(); ++pairs) {
      const SeriesClock::time_point began = SeriesClock::now();
      ++facts.number;
      runner.run_pair(
          facts,
          fmt::format("Pair {}{}", facts.number, request.runs ? fmt::format(" of {}", last) : ""),
          recorded.runs);
      const Comparison so_far = series.verdict_so_far();
      on_pair(Standing(so_far));
      if (request.runs ? facts.number == last : is_settled(so_far, request.allowed)) break;
      // With a set number of pairs, the time that is saved buys no more of them.
      if (!request.runs) runner.allow_error(so_far.min_change / 2);
      recorded.why_unsettled = series.limit_reached(pairs, SeriesClock::now() - began);
      if (recorded.why_unsettled.empty()) checkpoint.save_if_due(recorded.runs);
    }
  } catch (const OutOfTime& late) {
    if (recorded.runs.size() == recorded.earlier_runs) throw;
    if (recorded.has_both_sides()) {
      recorded.why_unsettled = late.what();
    } else {
      recorded.interruption = std::current_exception();
    }
  } catch (const std::exception&) {
    if (recorded.runs.size() == recorded.earlier_runs) throw;
    recorded.interruption = std::current_exception();
    if (runner.failure()) note_failure(*runner.failure(), recorded.runs);
  }
  return recorded;
}

std::optional<fs::path> save_sides(const RecordedSides& sides, const OutputName& name,
                                   const std::function<void(const std::string&)>& say,
                                   Progress& progress) {
  // Runs that were added to a file come with all that it had.
  const Worth::Ending ending = !sides.interruption || sides.earlier_runs > 0
                                   ? Worth::Ending::Finished
                               : sides.has_both_sides() ? Worth::Ending::Interrupted
                                                        : Worth::Ending::Failed;
  const ClaimedName output = name.claim({ending, [&sides] { return sides.event_count(); }});
  if (!output.remark.empty()) say(output.remark);
  std::vector<fs::path> files = {output.path};
  std::error_code unusable;
  for (const fs::path& folder : {fs::temp_directory_path(unusable), fs::path("/var/tmp")}) {
    // Other users write there too, so the name must be one that they cannot guess.
    if (!folder.empty())
      files.push_back(new_output_name({fmt::format("ab-{:08x}", std::random_device()())}, folder));
  }
  for (const fs::path& file : files) {
    try {
      save_runs(sides.runs, file, progress);
      fs::remove(sides.checkpoint, unusable);
      return file;
    } catch (const Error& error) {
      say(error.what());
    }
  }
  if (fs::exists(sides.checkpoint, unusable))
    say("the first pairs are in " + sides.checkpoint.string());
  return std::nullopt;
}

}  // namespace warpsight
