#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "analysis/findings/overview.h"
#include "analysis/steps/scope.h"
#include "base/progress.h"

// What `info`, `table` and `analyze` show of a large run is saved with it.
// docs/reference/file-format.md says when it counts.
namespace warpsight {

// A digest of the sources that results depend on. The build makes it.
extern const char* const kRulesDigest;

// Fewer are read and analysed in no time.
inline constexpr std::size_t kFewestEventsToStore = 100'000;

// Adds the results to a file of just these runs, and seals it. Nothing may write to it afterwards.
void store_results(std::span<const RunPtr> runs, const std::filesystem::path& file,
                   const Progress& progress);

// One for each run of the input, or none if any is missing, outdated or invalid. Each has its
// totals, the rows of its table without their work, and of its steps only their number, source and
// mean. Its run is an outline, with no events.
std::vector<AnalysedRun> stored_results(const std::vector<std::string>& inputs, const Scope& scope,
                                        Progress& progress);

// The same for the overview of a file that has one run. It has no graph, and citations in place of
// events and gaps.
std::optional<Overview> stored_overview(const std::vector<std::string>& inputs, const Scope& scope,
                                        Progress& progress);

}  // namespace warpsight
