#include "app/cli/chosen_runs.h"

#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "analysis/run/digest.h"
#include "analysis/run/notes.h"
#include "app/cli/host.h"
#include "app/engine/open.h"
#include "base/units.h"

namespace warpsight::cli {
namespace {

void check_digest_will_do(const Run& run, const std::string& command) {
  for (const char* takes_events : {"tree", "roofline", "layers", "memory", "export"}) {
    if (command == takes_events)
      throw Error(fmt::format("{}: it is a digest, and '{}' needs the trace: {} on {}", run.source,
                              command, run.digest->trace, run.digest->host));
  }
}

}  // namespace

std::vector<RunPtr> load_runs(const std::vector<std::string>& inputs, Console& console,
                              const Scope& scope) {
  if (std::ranges::count(inputs, "-") == 0) console.cancel_on_interrupt();
  Profile profile = console.host() != nullptr
                        ? console.host()->open(inputs, console.progress(), scope)
                        : open_inputs(inputs, console.progress(), scope);
  for (const std::string& message : profile.passed_over)
    console.say("warpsight: passed over " + message);
  console.progress().check();
  console.progress().begin("Analysing");
  return std::move(profile.runs);
}

void warn_of_trouble(const std::vector<RunPtr>& runs, Console& console) {
  constexpr std::int64_t kMostRepeats = 16;
  std::map<std::string_view, std::int64_t> repeats;
  for (const RunPtr& run : runs) {
    for (const Diagnostic& diagnostic : run->diagnostics.all()) {
      if (severity_of(diagnostic.code) != Severity::Info &&
          ++repeats[diagnostic.message] <= kMostRepeats)
        console.say(fmt::format("warpsight: warning: {}: {}", run->source, describe(diagnostic)));
    }
  }
  for (const auto& [message, count] : repeats) {
    if (count > kMostRepeats)
      console.say(fmt::format("warpsight: warning: in {}: {}",
                              format_count(count - kMostRepeats, "more run"), message));
  }
}

ChosenRuns choose_runs(std::vector<RunPtr> runs, const std::optional<std::string>& choice,
                       const Options& options, Console& console) {
  ChosenRuns chosen{std::move(runs)};
  if (choice) {
    chosen.first_index = find_run(chosen.runs, *choice);
    chosen.runs = {chosen.runs[chosen.first_index]};
  }
  const bool report_has_them =
      options.command == "info" && options.report.format != OutputFormat::Csv;
  // A drill-down picks its launches in the whole run, by which it numbers them for ncu.
  const bool needs_slice = options.command != "kernel";
  for (RunPtr& run : chosen.runs) {
    if (run->digest) check_digest_will_do(*run, options.command);
    if (const std::string how = how_steps_are_guessed(*run, options.scope); !how.empty())
      console.say(fmt::format("warpsight: {} has no marked steps; they are {}", run->label, how));
    if (needs_slice && !options.scope.is_whole_run())
      run = std::make_shared<const Run>(restrict_to(*run, options.scope));
  }
  if (options.command == "sql" &&
      std::ranges::any_of(chosen.runs, [](const RunPtr& run) { return run->digest != nullptr; }))
    console.say(
        "warpsight: warning: a digest has no events, so the views of events hold none of it");
  if (!report_has_them) warn_of_trouble(chosen.runs, console);
  return chosen;
}

}  // namespace warpsight::cli
