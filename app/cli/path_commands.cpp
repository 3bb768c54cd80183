// The commands that read a profile's dependencies: path and what-if.

#include "app/cli/chosen_runs.h"
#include "app/cli/commands.h"
#include "app/cli/report_option.h"
#include "app/engine/session.h"
#include "report/pages/path_report.h"

namespace warpsight::cli {
namespace {

std::shared_ptr<const DependencyGraph> load_graph(const Options& options, Console& console) {
  check_report_files(options);
  const ChosenRuns chosen =
      choose_runs(load_runs(options.inputs, console, options.scope), options.run, options, console);
  const std::stop_token stop = console.progress().stop_token();
  return std::make_shared<const DependencyGraph>(
      graph_of(Session().analysed(chosen.runs, stop), options.scope.step_range, stop));
}

bool is_speed(double times) {
  return times >= kLeastSpeed && times <= kMostSpeed;
}

// The last "=" divides them, since a pattern may hold one.
SpeedUp speed_up_in(const std::string& text) {
  const std::size_t equals = text.rfind('=');
  const std::string number = equals == std::string::npos ? "" : text.substr(equals + 1);
  char* end = nullptr;
  const double times = std::strtod(number.c_str(), &end);
  const std::string_view rest = end;
  if (!is_speed(times) || (!rest.empty() && rest != "x" && rest != "×"))
    throw Error(
        "--speed-up takes TARGET=N, such as gemm=2, with N from 0.001 to 1000000; it was given '" +
        text + "'");
  return {text.substr(0, equals), times};
}

Changes changes_in(const Options& options) {
  const WhatIfOptions& given = options.what_if;
  Changes changes{
      {},         given.gpu_speed, given.graphs, given.overlap, given.no_stragglers, given.roofline,
      options.gpu};
  for (const std::string& target : given.removed) changes.speed_ups.push_back({target});
  for (const std::string& text : given.speed_ups) changes.speed_ups.push_back(speed_up_in(text));
  for (const SpeedUp& each : changes.speed_ups) check_target(each.target);
  if (given.gpu_speed && !is_speed(*given.gpu_speed))
    throw Error("--gpu-speed takes a number from 0.001 to 1000000");
  if (changes.empty())
    throw Error(
        "what-if needs a change: --remove, --speed-up, --gpu-speed, --graphs, --overlap, "
        "--no-stragglers or --roofline");
  return changes;
}

}  // namespace

int path_command(const Options& options, Console& console) {
  const CriticalPath path =
      critical_path(load_graph(options, console), true, console.progress().stop_token());
  print_and_save(options, console, [&](const ReportOptions& as) { return path_report(path, as); });
  return kDone;
}

int what_if_command(const Options& options, Console& console) {
  const Changes changes = changes_in(options);
  const Prediction prediction =
      predict(load_graph(options, console), changes, console.progress().stop_token());
  print_and_save(options, console,
                 [&](const ReportOptions& as) { return prediction_report(prediction, as); });
  return kDone;
}

}  // namespace warpsight::cli
