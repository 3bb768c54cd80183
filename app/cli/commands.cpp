#include "app/cli/commands.h"

#include <algorithm>
#include <filesystem>
#include <sstream>

#include <fmt/core.h>

#include "analysis/compare/samples.h"
#include "analysis/notes.h"
#include "analysis/tables/op_columns.h"
#include "analysis/units.h"
#include "app/cli/application.h"
#include "app/cli/options.h"
#include "app/workflow/open.h"
#include "app/workflow/reports/analyze_report.h"
#include "app/workflow/reports/grid_text.h"
#include "app/workflow/save.h"

namespace warpsight::cli {
namespace {

class Commands {
 public:
  Commands(const Options& options, Console& console) : options_(options), console_(console) {}

  int run() {
    const std::string& name = options_.command;
    if (name == "diff") return diff();
    if (name == "open") open();
    if (name == "info") info();
    if (name == "table") table();
    if (name == "analyze") analyze();
    if (name == "sql") sql();
    if (name == "import" || name == "export") write_file();
    return kDone;
  }

 private:
  struct Chosen {
    std::vector<RunPtr> runs;
    std::size_t first_index = 0;
  };

  std::vector<RunPtr> load(const std::vector<std::string>& inputs) {
    if (std::ranges::count(inputs, "-") == 0) console_.cancel_on_interrupt();
    Profile profile = open_inputs(inputs, console_.progress());
    for (const std::string& message : profile.passed_over)
      console_.say("warpsight: passed over " + message);
    console_.progress().check();
    console_.progress().begin("Analysing");
    return std::move(profile.runs);
  }

  // Applies --run, --from, --to and --step, and warns of the trouble in what is left.
  Chosen choose(std::vector<RunPtr> runs, const std::optional<std::string>& choice) {
    Chosen chosen{std::move(runs)};
    if (choice) {
      chosen.first_index = find_run(chosen.runs, *choice);
      chosen.runs = {chosen.runs[chosen.first_index]};
    }
    const bool report_has_them =
        options_.command == "info" && options_.report.format != OutputFormat::Csv;
    for (RunPtr& run : chosen.runs) {
      if (options_.scope.step && run->timeline) say_how_steps_were_found(*run);
      if (!options_.scope.is_whole_run())
        run = std::make_shared<const Run>(restrict_to(*run, options_.scope));
      for (const Diagnostic& diagnostic : run->diagnostics.all()) {
        if (report_has_them || severity_of(diagnostic.trouble) == Severity::Info) continue;
        console_.say(fmt::format("warpsight: warning: {}: {}", run->source, describe(diagnostic)));
      }
    }
    return chosen;
  }

  void say_how_steps_were_found(const Run& run) {
    const FoundSteps found = find_steps(*run.timeline, options_.scope.step_range);
    if (found.source == StepSource::Optimizer || found.source == StepSource::Repetition)
      console_.say(
          fmt::format("warpsight: {} has no marked steps; they are {}", run.label, found.how));
  }

  Chosen load_chosen() { return choose(load(options_.inputs), options_.run); }

  void open() {
    // Report a mistyped name here, where the user is looking.
    bool is_value = false;
    for (const std::string& argument : options_.application_arguments) {
      std::error_code unknown;
      if (!is_value && !argument.starts_with('-') && !std::filesystem::exists(argument, unknown))
        load({argument});
      is_value = argument.starts_with('-') && argument != "-" && argument != "--compare" &&
                 argument.find('=') == std::string::npos;
    }
    start_application(options_.application_arguments);
  }

  void info() {
    const Chosen chosen = load_chosen();
    std::vector<IndexedRun> runs;
    runs.reserve(chosen.runs.size());
    for (const RunPtr& run : chosen.runs)
      runs.push_back({chosen.first_index + runs.size(), *analyse(run)});
    console_.print(info_report(runs, options_.report));
  }

  void table() {
    // Mistakes in the options are found before a long load.
    const RowChoice choice{options_.kinds, NameFilter(options_.filter)};
    if (OpTable empty; !options_.sort.empty()) sort_rows(empty, options_.sort);
    const Chosen chosen = load_chosen();
    std::vector<IndexedRun> runs;
    for (const RunPtr& run : chosen.runs) {
      OpTable table = op_table(*run, options_.group_by);
      const bool has_groups =
          std::ranges::any_of(table.rows, [](const OpRow& row) { return !row.group.empty(); });
      if (options_.group_by != GroupBy::Name && !has_groups) {
        console_.say("warpsight: warning: " + run->source +
                     ": it does not record what --by asks for, so rows are by name only");
      }
      std::erase_if(table.rows, [&](const OpRow& row) { return !choice.accepts(row); });
      if (!options_.sort.empty()) sort_rows(table, options_.sort);
      runs.push_back({chosen.first_index + runs.size(), {run, std::move(table)}});
    }
    console_.print(table_report(std::move(runs), options_.report));
  }

  void analyze() {
    const Chosen chosen = load_chosen();
    std::vector<AnalysedRunPtr> runs;
    runs.reserve(chosen.runs.size());
    for (const RunPtr& run : chosen.runs) runs.push_back(analyse(run));
    const ProfileOverview profile =
        profile_overview(runs, options_.scope.step_range, console_.progress().stop_token());
    console_.print(analyze_report(profile, chosen.first_index, options_.report));
  }

  void sql() {
    console_.print(query_report(
        db::run_query(load_chosen().runs, options_.query, console_.progress()), options_.report));
  }

  void write_file() {
    for (const std::string& input : options_.inputs) refuse_overwriting(input, options_.output);
    const std::vector<RunPtr> runs = load_chosen().runs;
    if (options_.command == "export" && runs.size() > 1)
      throw Error("a trace holds one run. Choose it with --run:\n" + list_runs(runs));
    console_.cancel_on_interrupt();
    if (options_.command == "export") {
      export_trace(*runs[0], options_.output, console_.progress());
    } else {
      save_runs(runs, options_.output, console_.progress());
    }
    console_.say(
        fmt::format("Wrote {} to {}", format_count(std::ssize(runs), "run"), options_.output));
  }

  std::vector<AnalysedRunPtr> side(std::vector<RunPtr> runs,
                                   const std::optional<std::string>& choice) {
    std::vector<AnalysedRunPtr> analysed;
    for (const RunPtr& run : choose(std::move(runs), choice ? choice : options_.run).runs)
      analysed.push_back(analyse(run));
    return analysed;
  }

  Sides sides_of_one_input() {
    const std::vector<RunPtr> runs = load(options_.inputs);
    std::optional<std::string> before = options_.before_run;
    std::optional<std::string> after = options_.after_run;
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
  std::vector<AnalysedRunPtr> side_of_input(const std::string& input,
                                            const std::optional<std::string>& choice,
                                            std::string_view flag) {
    const std::vector<RunPtr> runs = load({input});
    std::vector<AnalysedRunPtr> chosen = side(runs, choice);
    if (samples_of(chosen).size() > 1 && runs[0]->source == runs[1]->source) {
      throw Error(
          fmt::format("{}: it holds {} runs; choose one with {}, or use --before and --after if "
                      "they are repeats:\n{}",
                      input, runs.size(), flag, list_runs(runs)));
    }
    return chosen;
  }

  Sides load_sides() {
    if (!options_.before.empty())
      return {side(load(options_.before), options_.before_run),
              side(load(options_.after), options_.after_run)};
    if (options_.inputs.size() == 1) return sides_of_one_input();
    if (options_.inputs.size() != 2)
      throw Error("give BEFORE AFTER, one file with two runs, or --before A... --after B...");
    return {side_of_input(options_.inputs[0], options_.before_run, "--before-run"),
            side_of_input(options_.inputs[1], options_.after_run, "--after-run")};
  }

  int diff() {
    const Sides sides = load_sides();
    const Comparison comparison = compare(sides, options_.min_change_percent / 100);
    console_.print(diff_report(sides, comparison, options_.report));
    if (!options_.fail_if_slower_percent) return kDone;
    const Gate gate = judge_gate(comparison, *options_.fail_if_slower_percent / 100);
    if (gate == Gate::Regression)
      console_.say("warpsight: regression: " + headline_sentence(comparison));
    if (gate == Gate::CannotJudge)
      console_.say(fmt::format("warpsight: cannot judge: {}. {}", headline_sentence(comparison),
                               evidence_sentence(comparison)));
    return gate == Gate::Pass ? kDone : gate == Gate::Regression ? kRegression : kCannotJudge;
  }

  const Options& options_;
  Console& console_;
};

}  // namespace

int run_command(std::vector<std::string> arguments, const Streams& streams) {
  std::variant<Options, int> parsed = parse_options(std::move(arguments), streams.out, streams.err);
  if (const int* status = std::get_if<int>(&parsed)) return *status;
  Options& options = std::get<Options>(parsed);
  options.report.colour = streams.colour;
  try {
    Console console(streams);
    return Commands(options, console).run();
  } catch (const Cancelled&) {
    streams.err << "warpsight: interrupted; nothing was written\n";
    return kInterrupted;
  } catch (const std::bad_alloc&) {
    streams.err << "warpsight: there is not enough memory\n";
  } catch (const std::exception& error) {
    streams.err << "warpsight: ";
    std::istringstream lines(error.what());
    for (std::string line; std::getline(lines, line);) streams.err << printable(line) << '\n';
  }
  return kBadInput;
}

}  // namespace warpsight::cli
