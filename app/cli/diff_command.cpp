
#include <fmt/core.h>

#include "analysis/compare/comparison.h"
#include "analysis/compare/gate.h"
#include "analysis/compare/memory_gate.h"
#include "analysis/compare/recorded_side.h"
#include "analysis/compare/samples.h"
#include "analysis/compare/wording.h"
#include "app/cli/chosen_runs.h"
#include "app/cli/commands.h"
#include "app/cli/report_option.h"
#include "app/engine/open.h"
#include "app/engine/session.h"
#include "report/pages/ci_reports.h"
#include "report/pages/diff_report.h"

namespace warpsight::cli {
namespace {

using Choice = std::optional<std::string>;
using RunsOfSides = BothSides<std::vector<RunPtr>>;

class SideLoader {
 public:
  SideLoader(const Options& options, Console& console, Session& session)
      : options_(options), console_(console), session_(session) {}

  RunsOfSides load() {
    if (!options_.before.empty())
      return {side(load_runs(options_.before, console_, options_.scope), options_.before_run),
              side(load_runs(options_.after, console_, options_.scope), options_.after_run)};
    if (options_.inputs.size() == 1) return sides_of_one_input();
    if (options_.inputs.size() != 2)
      throw Error("give BEFORE AFTER, one file with two runs, or --before A... --after B...");
    return {side_of_input(options_.inputs[0], options_.before_run, "--before-run"),
            side_of_input(options_.inputs[1], options_.after_run, "--after-run")};
  }

 private:
  std::vector<RunPtr> side(std::vector<RunPtr> runs, const Choice& choice) {
    return choose_runs(std::move(runs), choice ? choice : options_.run, options_, console_).runs;
  }

  RunsOfSides sides_of_one_input() {
    const std::vector<RunPtr> runs = load_runs(options_.inputs, console_, options_.scope);
    Choice before = options_.before_run;
    Choice after = options_.after_run;
    if (!before && !after && have_recorded_sides(runs))
      return {side(runs_recorded_as(runs, kBeforeSide), {}),
              side(runs_recorded_as(runs, kAfterSide), {})};
    if (runs.size() == 2) {
      if (!before) before = after && find_run(runs, *after) == 0 ? "1" : "0";
      if (!after) after = find_run(runs, *before) == 0 ? "1" : "0";
      if (!options_.before_run && !options_.after_run && !is_before_and_after(runs)) {
        console_.say(
            "warpsight: warning: the two runs may be ranks of one job, or one profile printed "
            "twice");
      }
    }
    if (runs.size() == 1)
      throw Error(options_.inputs[0] +
                  ": it holds one run; give a second input to compare it with:\n" +
                  list_runs(runs));
    if (!before || !after) {
      throw Error(
          fmt::format("{}: it holds {} runs; choose two with --before-run and --after-run:\n{}",
                      options_.inputs[0], runs.size(), list_runs(runs)));
    }
    return {side(runs, before), side(runs, after)};
  }

  // Tables in one text are usually different workloads, which must not be averaged unasked.
  std::vector<RunPtr> side_of_input(const std::string& input, const Choice& choice,
                                    std::string_view flag) {
    const std::vector<RunPtr> runs = load_runs({input}, console_, options_.scope);
    std::vector<RunPtr> chosen = side(runs, choice);
    if (sample_count(session_.analysed(chosen, console_.progress().stop_token())) > 1 &&
        runs[0]->source == runs[1]->source) {
      throw Error(
          fmt::format("{}: it holds {} runs; choose one with {}, or use --before and --after if "
                      "they are repeats:\n{}",
                      input, runs.size(), flag, list_runs(runs)));
    }
    return chosen;
  }

  const Options& options_;
  Console& console_;
  Session& session_;
};

}  // namespace

int diff_command(const Options& options, Console& console) {
  check_report_files(options);
  Session session;
  const RunsOfSides sides = SideLoader(options, console, session).load();
  const auto comparison =
      session.comparison(sides[kBefore], sides[kAfter],
                         {options.min_change, options.scope.step_range, options.assume_related,
                          console.progress().stop_token()});
  print_and_save(options, console,
                 [&](const ReportOptions& as) { return diff_report(*comparison, as); });
  const OutputFormat format = options.report.format;
  const bool has_figure = trusted_headline(*comparison) != nullptr;
  if (!has_figure && (format == OutputFormat::Bencher || format == OutputFormat::BencherV0 ||
                      format == OutputFormat::GithubBenchmark))
    console.say("warpsight: no figure can be trusted, so none is given; --format summary says why");
  std::vector<GateResult> gates;
  if (options.fail_if_slower_percent)
    gates.push_back(judge_gate(*comparison, *options.fail_if_slower_percent / 100));
  if (options.fail_if_larger_percent)
    gates.push_back(judge_memory_gate(*comparison, *options.fail_if_larger_percent / 100));
  int status = kDone;
  for (const auto& [gate, reason] : gates) {
    if (gate == Gate::Pass) continue;
    console.say(fmt::format("warpsight: {}: {}",
                            gate == Gate::Regression ? "regression" : "cannot judge", reason));
    if (status != kRegression) status = gate == Gate::Regression ? kRegression : kCannotJudge;
  }
  return status;
}

}  // namespace warpsight::cli
