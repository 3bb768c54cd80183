#include <random>
#include <sstream>

#include <fmt/core.h>

#include "analysis/compare/recorded_side.h"
#include "app/cli/commands.h"
#include "app/cli/report_option.h"
#include "app/engine/git_sides.h"
#include "app/engine/record.h"
#include "app/engine/session.h"
#include "base/text.h"
#include "report/pages/diff_report.h"

namespace warpsight::cli {
namespace {

SidesRequest sides_request(const Options& options, Progress& progress) {
  const RecordingOptions& given = options.recording;
  const AbOptions& ab = options.ab;
  const Scope& scope = options.scope;
  if (ab.git.revision.empty() == ab.before.empty() ||
      ab.git.revision.empty() != given.program.empty())
    throw Error("give --before COMMAND --after COMMAND, or --git REVISION -- COMMAND");
  SidesRequest request{
      .sides = {SideCommand{ab.before}, SideCommand{ab.after}},
      .runs = given.runs,
      .time_limit = ab.time_limit,
      .warm_up_runs = ab.warm_up_runs,
      .allows_turns = !ab.refuses_turns,
      .wants_whole_runs = ab.wants_whole_runs || !scope.is_whole_run() || !scope.step_range.empty(),
      .seed = given.seed.value_or(std::random_device()()),
      .capture = given.capture,
      .compare = {options.min_change, scope.step_range},
      .scope = scope,
      .output =
          options.output.empty() ? new_output_name({"ab"}) : std::filesystem::path(options.output),
      .adds_to_output = ab.appends};
  if (options.fail_if_slower_percent) request.allowed = *options.fail_if_slower_percent / 100;
  if (!ab.git.revision.empty()) {
    GitRequest git = ab.git;
    git.command = given.program.size() == 1 && contains(given.program[0], " ")
                      ? given.program[0]
                      : collector::command_line(given.program);
    set_up_git_sides(git, request, progress);
  }
  return request;
}

// For runs that could not be saved anywhere.
void print_verdict(const std::vector<RunPtr>& runs, const SidesRequest& request,
                   const Options& options, Console& console) {
  const auto comparison = Session().comparison(runs_recorded_as(runs, kBeforeSide),
                                               runs_recorded_as(runs, kAfterSide), request.compare);
  console.print(diff_report(*comparison, options.report));
}

// Says why `ab` ended early, and gives its exit status.
int explain(const std::exception_ptr& interruption, Console& console) {
  try {
    std::rethrow_exception(interruption);
  } catch (const Cancelled&) {
    console.say("warpsight: interrupted");
    return kInterrupted;
  } catch (const std::bad_alloc&) {
    console.say("warpsight: there is not enough memory for another run");
  } catch (const std::exception& error) {
    std::istringstream lines(std::string("warpsight: ") + error.what());
    for (std::string line; std::getline(lines, line);) console.say(line);
  }
  return kBadInput;
}

}  // namespace

int ab_command(const Options& options, Console& console) {
  check_report_files(options);
  console.cancel_gently_on_interrupt();
  const SidesRequest request = sides_request(options, console.progress());
  const OutputName name(request.output);
  const RecordedSides sides =
      record_sides(request, name, console.progress(),
                   [&console](const Standing& standing) { console.say(standing.describe()); });
  console.finish_undisturbed();
  const int status = sides.interruption ? explain(sides.interruption, console) : kDone;
  if (!sides.why_unsettled.empty())
    console.say("warpsight: " + sides.why_unsettled + ". --append adds more runs to the file");
  const std::optional<std::filesystem::path> file = save_sides(
      sides, name, [&console](const std::string& text) { console.say("warpsight: " + text); },
      console.progress());
  if (file) console.say(describe_saved(sides.event_count(), std::ssize(sides.runs), *file));
  if (!sides.has_both_sides()) return status;
  if (sides.interruption) console.say("warpsight: this verdict is of the runs that finished");
  if (!file) {
    print_verdict(sides.runs, request, options, console);
    return kBadInput;
  }
  // Through the file, so that `diff` on it gives the same answer later.
  Options as_diff = options;
  as_diff.inputs = {std::filesystem::absolute(*file).string()};
  if (sides.interruption) as_diff.fail_if_slower_percent = as_diff.fail_if_larger_percent = {};
  const int verdict = diff_command(as_diff, console);
  return sides.interruption ? status : verdict;
}

}  // namespace warpsight::cli
