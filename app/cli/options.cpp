#include "app/cli/options.h"

#include <algorithm>
#include <map>

#include <CLI/CLI.hpp>

#include "analysis/units.h"
#include "app/cli/reference.h"

namespace warpsight::cli {
namespace {

constexpr const char* kInputHelp =
    "A trace, a profiler table, a .warpsight file, a folder of them, or - for standard input";

// An option whose value is one of a few words.
template <class T>
void add_choice(CLI::App& command, const std::string& name, T& target,
                const std::map<std::string, T>& choices, const std::string& help) {
  std::vector<std::string> words;
  words.reserve(choices.size());
  for (const auto& choice : choices) words.push_back(choice.first);
  command
      .add_option_function<std::string>(
          name, [&target, choices](const std::string& word) { target = choices.at(word); }, help)
      ->check(CLI::IsMember(words));
}

template <class T>
CLI::Option* add_optional(CLI::App& command, const std::string& name, std::optional<T>& target,
                          const std::string& help) {
  return command.add_option_function<T>(
      name, [&target](const T& value) { target = value; }, help);
}

void add_time(CLI::App& command, const std::string& name, MaybeNanos& target,
              const std::string& help) {
  const auto read = [&target, name](const std::string& text) {
    target = parse_duration(text);
    if (!target)
      throw CLI::ValidationError(
          name, "'" + text + "' is not a time with a unit, such as 1.5s, 20ms or 300us");
  };
  command.add_option_function<std::string>(name, read, help)->type_name("TIME");
}

CLI::Validator not_negative() {
  return {[](const std::string& text) {
            return text.find_first_of("0123456789.") == 0
                       ? ""
                       : "'" + text + "' is not a number of 0 or more";
          },
          ""};
}

void add_scope(CLI::App& command, Options& options) {
  add_optional(command, "--run", options.run, "Only this run")->type_name("INDEX|LABEL");
  add_time(command, "--from", options.scope.from,
           "Only events that start this long after the first, or later");
  add_time(command, "--to", options.scope.to, "Only events that start before this");
  add_optional(command, "--step", options.scope.step,
               "Only this step, as analyze numbers them, and the GPU work that it launched")
      ->type_name("N");
  command
      .add_option("--step-range", options.scope.step_range,
                  "Take each call of this range as a step, for --step and analyze")
      ->type_name("NAME");
}

CLI::App& add_report(CLI::App& app, Options& options, const std::string& name,
                     const std::string& help) {
  CLI::App& command = *app.add_subcommand(name, help);
  std::map<std::string, OutputFormat> formats = {{"text", OutputFormat::Text},
                                                 {"md", OutputFormat::Markdown},
                                                 {"csv", OutputFormat::Csv},
                                                 {"json", OutputFormat::Json}};
  if (name == "table") formats["torch"] = OutputFormat::Torch;
  add_choice(command, "--format", options.report.format, formats, "How to print (default: text)");
  add_optional(command, "--limit", options.report.limit, "At most this many rows")
      ->type_name("N")
      ->check(not_negative());
  add_scope(command, options);
  return command;
}

void add_table(CLI::App& app, Options& options) {
  CLI::App& command =
      add_report(app, options, "table", "Print the table of ops, kernels and calls");
  command.add_option("INPUT", options.inputs, kInputHelp)->required();
  const auto read_kinds = [&options](const std::vector<std::string>& names) {
    for (const std::string& name : names) options.kinds.push_back(*kind_named(name));
  };
  std::vector<std::string> kinds;
  kinds.reserve(kKinds.size());
  for (const Kind kind : kKinds) kinds.emplace_back(kind_name(kind));
  command
      .add_option_function<std::vector<std::string>>("--kind", read_kinds,
                                                     "Only these kinds, with commas between them")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->check(CLI::IsMember(kinds));
  add_choice(command, "--by", options.group_by,
             {{"shape", GroupBy::Shape},
              {"stack", GroupBy::Stack},
              {"op", GroupBy::Op},
              {"stream", GroupBy::Stream},
              {"class", GroupBy::Class}},
             "Split the rows further, or join kernels by class");
  command
      .add_option("--columns", options.report.columns,
                  "The columns to print, by JSON key, with commas between them")
      ->type_name("KEY,...")
      ->delimiter(',')
      ->allow_extra_args(false);
  command.add_option("--sort", options.sort, "A column's JSON key, such as cpu_self or calls")
      ->type_name("KEY");
  command.add_option("--filter", options.filter, "Only names that match")->type_name("REGEX");
}

void add_kernel(CLI::App& app, Options& options) {
  CLI::App& command = add_report(app, options, "kernel", "Drill down into the kernels that match");
  command
      .add_option_function<std::string>(
          "INPUT", [&options](const std::string& input) { options.inputs = {input}; }, kInputHelp)
      ->required();
  command.add_option("PATTERN", options.filter, "A regular expression for the name")->required();
  command.add_option("--metrics", options.metrics, "Output of Nsight Compute or nvprof to add")
      ->type_name("FILE")
      ->allow_extra_args(false);
}

void add_diff(CLI::App& app, Options& options) {
  CLI::App& command = add_report(app, options, "diff", "Compare before with after");
  CLI::Option* inputs = command.add_option("INPUT", options.inputs,
                                           "BEFORE and AFTER, or one file that holds both runs");
  CLI::Option* before =
      command.add_option("--before", options.before, "The runs before the change")
          ->excludes(inputs);
  CLI::Option* after =
      command.add_option("--after", options.after, "The runs after it")->needs(before);
  before->needs(after);
  add_optional(command, "--before-run", options.before_run, "The run that is before")
      ->type_name("INDEX|LABEL");
  add_optional(command, "--after-run", options.after_run, "The run that is after")
      ->type_name("INDEX|LABEL");
  command
      .add_option("--min-change", options.min_change_percent,
                  "The smallest change that matters (default: 2)")
      ->type_name("PCT")
      ->check(not_negative());
  add_optional(command, "--fail-if-slower", options.fail_if_slower_percent,
               "Exit with 1 if it got slower by more than this, or 3 if that cannot be judged")
      ->type_name("PCT")
      ->check(not_negative());
}

void add_commands(CLI::App& app, Options& options) {
  app.add_subcommand("open",
                     "Open the inputs in the application; takes the options of warpsight-gui")
      ->allow_extras();
  add_report(app, options, "info", "List the runs with their totals and diagnostics")
      .add_option("INPUT", options.inputs, kInputHelp)
      ->required();
  add_table(app, options);
  add_kernel(app, options);
  add_report(app, options, "analyze", "Say where the time goes, and what to try")
      .add_option("INPUT", options.inputs, kInputHelp)
      ->required();
  add_diff(app, options);
  for (const auto& [name, help] :
       {std::pair("import", "Save the inputs as one .warpsight file"),
        std::pair("export", "Convert a run to Chrome JSON, gzipped if the name ends in .gz")}) {
    CLI::App& command = *app.add_subcommand(name, help);
    command.add_option("INPUT", options.inputs, kInputHelp)->required();
    command.add_option("-o,--output", options.output, "The file to write")
        ->type_name("FILE")
        ->required();
    add_scope(command, options);
  }
  CLI::App& sql = add_report(app, options, "sql", "Run a read-only query on the documented views");
  sql.add_option_function<std::string>(
         "INPUT", [&options](const std::string& input) { options.inputs = {input}; }, kInputHelp)
      ->required();
  sql.add_option("QUERY", options.query,
                 "Such as: select name, sum(duration_ns) from kernels group by 1")
      ->required();
}

}  // namespace

std::variant<Options, int> parse_options(std::vector<std::string> arguments, std::ostream& out,
                                         std::ostream& err) {
  Options options;
  CLI::App app("Warpsight reads CUDA and PyTorch profiles, and says what changed between them.",
               "warpsight");
  app.set_version_flag("--version", "warpsight " WARPSIGHT_VERSION);
  std::string reference;
  app.add_option("--generate", reference, "Print the man page, or the completions for a shell")
      ->check(CLI::IsMember({"man", "bash", "zsh", "fish"}));
  app.require_subcommand(0, 1);
  add_commands(app, options);
  try {
    std::ranges::reverse(arguments);
    app.parse(arguments);
  } catch (const CLI::ParseError& error) {
    return app.exit(error, out, err) == 0 ? kDone : kBadInput;
  }
  if (!reference.empty()) return out << reference_as(reference, app) ? kDone : kBadInput;
  if (app.get_subcommands().empty()) {
    err << app.help();
    return kBadInput;
  }
  const CLI::App& command = *app.get_subcommands()[0];
  options.command = command.get_name();
  options.application_arguments = command.remaining();
  return options;
}

}  // namespace warpsight::cli
