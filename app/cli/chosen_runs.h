#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/steps/scope.h"
#include "app/cli/console.h"
#include "app/cli/options.h"

// How every command gets its runs.
namespace warpsight::cli {

struct ChosenRuns {
  std::vector<RunPtr> runs;
  std::size_t first_index = 0;
};

// With a scope, it may leave out what choose_runs() would drop.
std::vector<RunPtr> load_runs(const std::vector<std::string>& inputs, Console& console,
                              const Scope& scope = {});

// Says the diagnostics that are warnings. One that many runs share is said only for the first few.
void warn_of_trouble(const std::vector<RunPtr>& runs, Console& console);

// Applies `choice`, --from, --to and --step, and warns of the trouble in what is left.
ChosenRuns choose_runs(std::vector<RunPtr> runs, const std::optional<std::string>& choice,
                       const Options& options, Console& console);

}  // namespace warpsight::cli
