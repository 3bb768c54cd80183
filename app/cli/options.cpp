#include "app/cli/options.h"

#include <algorithm>
#include <map>
#include <sstream>

#include <CLI/CLI.hpp>

#include "analysis/roofline/gpu_choice.h"
#include "app/cli/reference.h"
#include "app/engine/report_files.h"
#include "base/error.h"
#include "base/units.h"
#include "storage/model/secrets.h"

namespace warpsight::cli {
namespace {

constexpr const char* kInputHelp =
    "A trace, a profiler table, a .warpsight file, a folder of them, HOST:PATH, or - for standard "
    "input";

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

// `value_name` stands for the value in --help.
template <class T>
CLI::Option* add_value(CLI::App& command, const std::string& name, const std::string& value_name,
                       T& target, const std::string& help) {
  return command.add_option(name, target, help)->type_name(value_name);
}

template <class T>
CLI::Option* add_value(CLI::App& command, const std::string& name, const std::string& value_name,
                       std::optional<T>& target, const std::string& help) {
  const auto read = [&target](const T& value) { target = value; };
  return command.add_option_function<T>(name, read, help)->type_name(value_name);
}

// The one input of a command that takes no more.
void add_only_input(CLI::App& command, Options& options, const std::string& name = "INPUT",
                    const std::string& help = kInputHelp) {
  const auto read = [&options](const std::string& input) { options.inputs = {input}; };
  command.add_option_function<std::string>(name, read, help)->required();
}

// Profilers never print minutes or hours, so only an option may have them.
MaybeNanos parse_time_option(const std::string& text) {
  for (const auto& [unit, seconds] :
       {std::pair<std::string_view, Nanos>("min", 60), {"m", 60}, {"h", 3600}}) {
    if (!text.ends_with(unit)) continue;
    const std::string number = text.substr(0, text.size() - unit.size());
    const MaybeNanos time = parse_duration(number + " s");
    return time && std::abs(*time) < kMaxTime / seconds ? MaybeNanos(*time * seconds)
                                                        : std::nullopt;
  }
  return parse_duration(text);
}

template <class Time>
void add_time(CLI::App& command, const std::string& name, Time& target, const std::string& help) {
  const auto read = [&target, name](const std::string& text) {
    const MaybeNanos time = parse_time_option(text);
    if (!time)
      throw CLI::ValidationError(
          name, "'" + text + "' is not a time with a unit, such as 5min, 1.5s, 20ms or 300us");
    target = time.value_or(0);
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

void add_time_range(CLI::App& command, Options& options) {
  add_time(command, "--from", options.scope.from,
           "Only events that start this long after the first, or later");
  add_time(command, "--to", options.scope.to, "Only events that start before this");
}

void add_scope(CLI::App& command, Options& options) {
  add_value(command, "--run", "INDEX|LABEL", options.run, "Only this run");
  add_time_range(command, options);
  add_value(command, "--step", "N", options.scope.step,
            "Only this step, as analyze numbers them, and the GPU work that it launched");
  add_value(command, "--step-range", "NAME", options.scope.step_range,
            "Take each call of the range with this name, or that matches this pattern, as a step");
  add_value(command, "--captured", "FILE", options.scope.captured,
            "A trace of the capture of the graphs that are replayed, or a folder; may be repeated")
      ->allow_extra_args(false);
}

void add_format(CLI::App& command, Options& options) {
  std::map<std::string, OutputFormat> formats = {{"text", OutputFormat::Text},
                                                 {"md", OutputFormat::Markdown},
                                                 {"csv", OutputFormat::Csv},
                                                 {"json", OutputFormat::Json}};
  if (command.get_name() == "table") formats["torch"] = OutputFormat::Torch;
  if (command.get_name() == "diff" || command.get_name() == "ab") {
    formats.insert({{"summary", OutputFormat::Summary},
                    {"bencher", OutputFormat::Bencher},
                    {"bencher-v0", OutputFormat::BencherV0},
                    {"github-benchmark", OutputFormat::GithubBenchmark}});
  }
  add_choice(command, "--format", options.report.format, formats, "How to print (default: text)");
}

CLI::App& add_report(CLI::App& app, Options& options, const std::string& name,
                     const std::string& help) {
  CLI::App& command = *app.add_subcommand(name, help);
  add_format(command, options);
  add_value(command, "--limit", "N", options.report.limit, "At most this many rows")
      ->check(not_negative());
  add_scope(command, options);
  add_value(command, "--classes", "FILE", options.classes,
            "Your own rules for kernel classes, a line each: PATTERN -> CLASS");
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
  add_value(command, "--columns", "KEY,...", options.report.columns,
            "The columns to print, by JSON key, with commas between them")
      ->delimiter(',')
      ->allow_extra_args(false);
  add_value(command, "--sort", "KEY", options.sort,
            "A column's JSON key, such as cpu_self or calls");
  add_value(command, "--filter", "REGEX", options.filter, "Only names that match");
}

void add_report_files(CLI::App& command, Options& options) {
  const auto has_known_ending = [](const std::string& file) { return fault_in_report_name(file); };
  add_value(command, "--report", "FILE", options.report_files,
            "Also write a .md, .html, .png, .json, .csv or .txt file; may be repeated")
      ->allow_extra_args(false)
      ->check(has_known_ending);
}

void add_kernel(CLI::App& app, Options& options) {
  CLI::App& command = add_report(app, options, "kernel", "Drill down into the kernels that match");
  add_only_input(command, options);
  command.add_option("PATTERN", options.filter, "A regular expression for the name (default: any)");
  add_value(command, "--metrics", "FILE", options.metrics,
            "Output of Nsight Compute or nvprof to add")
      ->allow_extra_args(false);
  add_report_files(command, options);
}

void add_gpu(CLI::App& command, Options& options) {
  const auto fault_in = [](const std::string& limits) -> std::string {
    try {
      check_gpu_limits(limits);
      return "";
    } catch (const Error& error) {
      return error.what();
    }
  };
  add_value(command, "--gpu", "LIMITS", options.gpu,
            "A model, or figures in TFLOP/s and GB/s: 'A100 80GB', 'bf16=250 bandwidth=1800'")
      ->check(fault_in);
}

void add_roofline(CLI::App& app, Options& options) {
  CLI::App& command = add_report(app, options, "roofline",
                                 "Rank ops and shapes by how far they are from the GPU's limit");
  command.add_option("INPUT", options.inputs, kInputHelp)->required();
  add_gpu(command, options);
  add_report_files(command, options);
}

void add_tree(CLI::App& app, Options& options) {
  CLI::App& command =
      add_report(app, options, "tree", "Print the call tree, or draw it as a flame graph");
  add_only_input(command, options);
  command
      .add_option("--by", options.tree_measure,
                  "The time to sum (default: gpu, else samples, else cpu)")
      ->check(CLI::IsMember({"cpu", "gpu", "samples"}));
  command.add_flag("--steady", options.only_steady, "Only from the first steady step to the last");
  command.add_flag("--bottom-up", options.bottom_up,
                   "Begin with self times, and list callers below them");
  add_value(command, "--filter", "REGEX", options.filter,
            "Only the paths through a name that matches");
  add_report_files(command, options);
}

void add_layers(CLI::App& app, Options& options) {
  CLI::App& command = add_report(app, options, "layers", "Show time by module and by source line");
  command.add_option("INPUT", options.inputs, kInputHelp)->required();
  add_choice(command, "--by", options.layer_view,
             {{"module", LayerView::Folded},
              {"instance", LayerView::Instances},
              {"class", LayerView::Classes},
              {"line", LayerView::Lines}},
             "What a row is (default: module, with repeated blocks as one)");
  command.add_flag("--steady", options.steady_only, "Leave out the steps that warm up");
  add_gpu(command, options);
  add_report_files(command, options);
}

void add_path_commands(CLI::App& app, Options& options) {
  CLI::App& path =
      add_report(app, options, "path", "Show the chain of work that sets the step time");
  CLI::App& command = add_report(app, options, "what-if", "Predict the step time after a change");
  WhatIfOptions& what_if = options.what_if;
  add_value(command, "--remove", "TARGET", what_if.removed,
            "Leave out what matches a REGEX, layer:PATH or class:NAME; may be repeated")
      ->allow_extra_args(false);
  add_value(command, "--speed-up", "TARGET=N", what_if.speed_ups,
            "Make that N times as fast; may be repeated")
      ->allow_extra_args(false);
  add_value(command, "--gpu-speed", "N", what_if.gpu_speed, "Make every kernel N times as fast");
  command.add_flag("--graphs", what_if.graphs, "Replay the launches as CUDA graphs");
  command.add_flag("--overlap", what_if.overlap, "Hide communication behind other work");
  command.add_flag("--no-stragglers", what_if.no_stragglers, "Make no rank slower than the median");
  command.add_flag("--roofline", what_if.roofline, "Run every op at the GPU's limit");
  add_gpu(command, options);
  command.get_option("--gpu")->needs("--roofline");
  for (CLI::App* each : {&path, &command}) {
    each->add_option("INPUT", options.inputs, kInputHelp)->required();
    add_report_files(*each, options);
  }
}

void add_memory(CLI::App& app, Options& options) {
  CLI::App& command = add_report(app, options, "memory",
                                 "Show what is alive at the peak of memory, and what grows");
  command.add_option("INPUT", options.inputs, kInputHelp)->required();
  add_choice(command, "--by", options.memory_grouping,
             {{"line", MemoryGrouping::Line},
              {"kind", MemoryGrouping::Kind},
              {"layer", MemoryGrouping::Layer},
              {"op", MemoryGrouping::Op}},
             "What a row is (default: line)");
  add_time(command, "--at", options.memory_moment, "What is alive at this moment, not at the peak");
  add_report_files(command, options);
}

void add_verdict_options(CLI::App& command, Options& options) {
  const auto read_min_change = [&options](double percent) { options.min_change = percent / 100; };
  command
      .add_option_function<double>(
          "--min-change", read_min_change,
          "The smallest change that matters (default: 2, or what ab was given)")
      ->type_name("PCT")
      ->check(not_negative());
  add_value(command, "--fail-if-slower", "PCT", options.fail_if_slower_percent,
            "Exit with 1 if it got slower by more than this, or 3 if that cannot be judged")
      ->check(not_negative());
  add_value(command, "--fail-if-larger", "PCT", options.fail_if_larger_percent,
            "The same for the peak of memory")
      ->check(not_negative());
  add_value(command, "--benchmark", "NAME", options.report.benchmark,
            "Its name in the formats bencher and github-benchmark");
  add_report_files(command, options);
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
  add_value(command, "--before-run", "INDEX|LABEL", options.before_run, "The run that is before");
  add_value(command, "--after-run", "INDEX|LABEL", options.after_run, "The run that is after");
  command.add_flag("--assume-related", options.assume_related,
                   "Give a verdict even if the profiles share few names");
  add_verdict_options(command, options);
}

void add_capture(CLI::App& command, collector::Capture& capture) {
  const auto read_parts = [&capture](const std::vector<std::string>& parts) {
    const auto has = [&parts](const char* part) { return std::ranges::count(parts, part) > 0; };
    capture.cuda = has("cuda") || has("samples");
    capture.nvtx = has("nvtx");
    capture.torch = has("torch") || has("modules") || has("compile");
    capture.samples = has("samples");
    capture.python = has("python");
    capture.gc = has("gc");
    capture.modules = has("modules");
    capture.compile = has("compile");
  };
  command
      .add_option_function<std::vector<std::string>>(
          "--capture", read_parts, "Only these, with commas between them (default: all)")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->check(CLI::IsMember(
          {"cuda", "nvtx", "torch", "samples", "python", "gc", "modules", "compile"}));
  command.add_flag("--shapes", capture.shapes, "Record the shapes and types of each op's inputs");
  command.add_flag("--stacks", capture.stacks, "Record the Python stack of each op and range");
  command.add_flag("--memory", capture.memory, "Record allocations, each with its op and stack");
  add_time(command, "--delay", capture.delay, "Begin this long after the program starts");
  add_time(command, "--duration", capture.duration, "End after this long; the program runs on");
  command.add_flag("--between-profiler-calls", capture.between_profiler_calls,
                   "Capture only from cudaProfilerStart to cudaProfilerStop");
}

void add_repeats(CLI::App& command, RecordingOptions& recording, const std::string& help) {
  add_value(command, "--runs", "N", recording.runs, help)->check(CLI::Range(1, 10'000));
  add_value(command, "--seed", "N", recording.seed, "Fixes the random order");
}

void add_output(CLI::App& command, Options& options) {
  add_value(command, "-o,--output", "FILE", options.output, "The .warpsight file to write");
}

void add_program(CLI::App& command, RecordingOptions& recording) {
  command.add_option("PROGRAM", recording.program, "The program and its arguments, after --")
      ->required();
  command.positionals_at_end();
}

CLI::App& add_ab(CLI::App& app, Options& options) {
  AbOptions& ab = options.ab;
  CLI::App& command =
      add_report(app, options, "ab", "Run two commands in turns until it is clear which is faster");
  CLI::Option* before =
      add_value(command, "--before", "COMMAND", ab.before, "The shell command before the change");
  before->needs(
      add_value(command, "--after", "COMMAND", ab.after, "The command after it")->needs(before));
  CLI::Option* git = add_value(command, "--git", "REVISION", ab.git.revision,
                               "Run PROGRAM in this revision, and in the working tree")
                         ->excludes(before);
  add_value(command, "--build", "COMMAND", ab.git.build, "A shell command to run once in each tree")
      ->needs(git);
  add_value(command, "--share", "PATH", ab.git.shared,
            "Untracked data or a virtual environment for the revision too; may be repeated")
      ->allow_extra_args(false)
      ->needs(git);
  add_output(command, options);
  command.add_flag("--append", ab.appends, "Add runs to the comparison in that file")->needs("-o");
  add_repeats(command, options.recording, "Runs of each side (default: until there is a verdict)");
  add_time(command, "--time-limit", ab.time_limit,
           "End after this long (default: after 5 minutes, once there are 5 pairs)");
  add_value(command, "--warm-up", "N", ab.warm_up_runs,
            "Runs of each side alone, first (default: 1)")
      ->check(CLI::Range(0, 100));
  command.add_flag("--no-turns", ab.refuses_turns, "Never have both programs alive at once");
  command.add_flag("--whole-runs", ab.wants_whole_runs,
                   "Record and compare every step, one run after another");
  add_capture(command, options.recording.capture);
  add_verdict_options(command, options);
  command.add_option("PROGRAM", options.recording.program, "With --git, the command, after --");
  command.positionals_at_end();
  return command;
}

void add_steps(CLI::App& command, std::optional<std::int64_t>& steps,
               std::optional<std::int64_t>& first, const std::string& help) {
  add_value(command, "--steps", "N", steps, help)->excludes("--duration");
  add_value(command, "--first-step", "N", first,
            "Begin with this step of the program, and not with the first steady one")
      ->needs("--steps");
}

CLI::App& add_record(CLI::App& app, Options& options) {
  collector::Capture& capture = options.recording.capture;
  CLI::App& command = *app.add_subcommand("record", "Run a program and profile it");
  add_output(command, options);
  add_capture(command, capture);
  add_steps(command, capture.steps, capture.first_step,
            "Take this many steady steps, and write the file while the program runs on");
  command.add_flag("--then-stop", capture.then_stop,
                   "Interrupt the program after --duration or --steps");
  command.add_flag("--on-demand", capture.on_demand,
                   "Capture nothing until 'warpsight capture' asks");
  add_time(command, "--last", capture.last,
           "With --on-demand, always keep this much of the past, and save it in the end");
  command.get_option("--last")->needs("--on-demand");
  add_program(command, options.recording);
  return command;
}

CLI::App& add_capture_command(CLI::App& app, Options& options) {
  collector::CaptureRequest& request = options.recording.request;
  CLI::App& command = *app.add_subcommand(
      "capture", "Ask a program that runs under record --on-demand for a recording");
  add_output(command, options);
  add_time(command, "--duration", request.duration, "Take this long, from now on");
  add_steps(command, request.steps, request.first_step, "Take the next steady steps");
  add_time(command, "--last", request.last,
           "Take this long, up to now (default: all that record --last keeps)");
  command.get_option("--last")->excludes("--duration")->excludes("--steps");
  add_value(command, "--pid", "PID", options.recording.recorder.pid,
            "The program or its recorder, if several wait");
  add_value(command, "--recording", "FILE", options.recording.recorder.recording,
            "Choose the program by the file that record was given");
  command.add_flag("--list", options.recording.lists_recorders, "List the programs that wait");
  return command;
}

void add_collector_commands(CLI::App& app, Options& options) {
  RecordingOptions& recording = options.recording;
  CLI::App& record = add_record(app, options);
  CLI::App& capture = add_capture_command(app, options);

  CLI::App& recover =
      *app.add_subcommand("recover", "Save a recording that was not saved, or a part of it");
  add_output(recover, options);
  add_only_input(recover, options, "PATH",
                 "The file that record was to write, or the spool beside it");
  add_time_range(recover, options);
  for (CLI::App* command : {&record, &capture, &recover})
    command->add_flag("-q,--quiet", recording.is_quiet, "Leave out the table");

  CLI::App& ab = add_ab(app, options);

  CLI::App& overhead =
      *app.add_subcommand("overhead", "Measure what each level of capture costs a program");
  add_repeats(overhead, recording, "Runs at each level (default: 5)");
  add_value(overhead, "--timed-after", "TEXT", recording.timed_after,
            "Use the time that the program prints after this text, such as 12.5 ms");
  add_program(overhead, recording);

  CLI::App& doctor = *app.add_subcommand("doctor", "Say what can be captured on this machine");
  doctor.add_flag("--self-test", recording.is_self_test,
                  "Record a known workload on the GPU, and check the result");
  add_value(doctor, "--python", "PROGRAM", recording.python,
            "The Python to try (default: python3)");
  for (CLI::App* command : {&overhead, &doctor}) add_format(*command, options);
  for (CLI::App* command : {&record, &ab, &overhead, &doctor})
    add_value(*command, "--cupti", "FILE", recording.capture.cupti,
              "The libcupti to load, if the program has not loaded one");
}

void add_commands(CLI::App& app, Options& options) {
  app.add_subcommand("open",
                     "Open the inputs in the application; takes the options of warpsight-gui")
      ->allow_extras();
  add_report(app, options, "info", "List the runs with their totals and diagnostics")
      .add_option("INPUT", options.inputs, kInputHelp)
      ->required();
  add_table(app, options);
  add_tree(app, options);
  add_kernel(app, options);
  add_roofline(app, options);
  add_layers(app, options);
  add_memory(app, options);
  CLI::App& analyze =
      add_report(app, options, "analyze", "Say where the time goes, and what to try");
  analyze.add_option("INPUT", options.inputs, kInputHelp)->required();
  add_report_files(analyze, options);
  add_path_commands(app, options);
  add_diff(app, options);
  for (const auto& [name, help] :
       {std::pair("import", "Save the inputs as one .warpsight file"),
        std::pair("export", "Convert a run to Chrome JSON, gzipped if the name ends in .gz")}) {
    CLI::App& command = *app.add_subcommand(name, help);
    command.add_option("INPUT", options.inputs, kInputHelp)->required();
    add_value(command, "-o,--output", "FILE", options.output, "The file to write")->required();
    add_scope(command, options);
  }
  CLI::App& digest = *app.add_subcommand(
      "digest", "Reduce each rank to its steps, rows and collectives, for analyze and diff");
  digest.add_option("INPUT", options.inputs, kInputHelp)->required();
  add_value(digest, "-o,--output", "FILE", options.output,
            "The file to write (default: standard output)");
  add_scope(digest, options);
  app.add_subcommand("serve",
                     "Answer a Warpsight on another machine, which starts this through ssh");
  CLI::App& sql = add_report(app, options, "sql", "Run a read-only query on the documented views");
  add_only_input(sql, options);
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
  add_collector_commands(app, options);
  try {
    std::ranges::reverse(arguments);
    app.parse(arguments);
  } catch (const CLI::ParseError& error) {
    // The message may repeat the arguments.
    std::ostringstream message;
    const int status = app.exit(error, out, message);
    err << mask_secrets(message.str());
    return status == 0 ? kDone : kBadInput;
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
