#include "app/cli/commands.h"

#include <algorithm>
#include <filesystem>
#include <sstream>

#include <fmt/core.h>

#include "app/cli/application.h"
#include "app/cli/chosen_runs.h"
#include "app/cli/collector_commands.h"
#include "app/cli/diff_command.h"
#include "app/cli/options.h"
#include "app/cli/query_report.h"
#include "app/cli/report_option.h"
#include "app/cli/table_commands.h"
#include "app/engine/class_rules_file.h"
#include "app/engine/job_files.h"
#include "app/engine/open.h"
#include "app/engine/save.h"
#include "base/units.h"
#include "report/pages/analyze_report.h"
#include "report/tables/grid_text.h"

namespace warpsight::cli {
namespace {

class Commands {
 public:
  Commands(const Options& options, Console& console) : options_(options), console_(console) {}

  int run() {
    const std::string& name = options_.command;
    if (name != "open") load_class_rules(options_.classes);  // The application loads its own.
    if (name == "diff") return diff_command(options_, console_);
    if (name == "record") return record_command(options_, console_);
    if (name == "recover") return recover_command(options_, console_);
    if (name == "ab") return ab_command(options_, console_);
    if (name == "overhead") return overhead_command(options_, console_);
    if (name == "doctor") return doctor_command(options_, console_);
    if (name == "open") open();
    if (name == "info") info();
    if (name == "table") table_command(options_, console_);
    if (name == "kernel") kernel_command(options_, console_);
    if (name == "analyze") analyze();
    if (name == "sql") sql();
    if (name == "import" || name == "export") write_file();
    return kDone;
  }

 private:
  ChosenRuns load_chosen() {
    return choose_runs(load_runs(options_.inputs, console_, options_.scope), options_.run, options_,
                       console_);
  }

  void open() {
    // Report a mistyped name here, where the user is looking.
    bool is_value = false;
    for (const std::string& argument : options_.application_arguments) {
      std::error_code unknown;
      if (!is_value && !argument.starts_with('-') && !std::filesystem::exists(argument, unknown))
        load_runs({argument}, console_);
      is_value = argument.starts_with('-') && argument != "-" && argument != "--compare" &&
                 argument.find('=') == std::string::npos;
    }
    start_application(options_.application_arguments);
  }

  void info() {
    const ChosenRuns chosen = load_chosen();
    std::vector<IndexedRun> runs;
    runs.reserve(chosen.runs.size());
    for (const RunPtr& run : chosen.runs) {
      AnalysedRun analysed = *analyse(run);
      analysed.steps = steps_of(analysed, options_.scope.step_range);
      runs.push_back({chosen.first_index + runs.size(), std::move(analysed)});
    }
    console_.print(info_report(runs, options_.report));
  }

  void analyze() {
    check_report_files(options_);
    const ChosenRuns chosen = load_chosen();
    std::vector<AnalysedRunPtr> runs;
    runs.reserve(chosen.runs.size());
    for (const RunPtr& run : chosen.runs) runs.push_back(analyse(run));
    const ProfileOverview profile =
        profile_overview(runs, options_.scope.step_range, console_.progress().stop_token());
    print_and_save(options_, console_, [&](const ReportOptions& as) {
      return analyze_report(profile, chosen.first_index, as);
    });
  }

  void sql() {
    console_.print(query_report(db::run_query(load_chosen().runs, options_.query,
                                              console_.progress(), query_limits(options_.report)),
                                options_.report));
  }

  void write_file() {
    for (const std::string& input : options_.inputs) {
      refuse_overwriting(input, options_.output);
      for (const std::filesystem::path& file : documents_read_for(input))
        refuse_overwriting(file, options_.output);
    }
    options_.command == "export" ? check_can_export(options_.output)
                                 : check_can_save(options_.output);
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
    streams.err << "warpsight: interrupted; no file was left half written\n";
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
