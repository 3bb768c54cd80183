#pragma once

#include <string>
#include <string_view>

#include "storage/model/run.h"

// A run's diagnostics as a top-level member of its exported trace. An export is well-formed, so
// most of what was wrong with its source could not be found again.
namespace warpsight {

inline constexpr std::string_view kDiagnosticsKey = "warpsightDiagnostics";

std::string places_json(const Diagnostic& diagnostic);
std::string diagnostics_json(const Diagnostics& diagnostics);

// Moves that member from the run's metadata to its diagnostics. A problem that the import
// found again counts once.
void restore_diagnostics(Run& run);

}  // namespace warpsight
