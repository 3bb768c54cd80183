#pragma once

#include <string>
#include <string_view>

#include "analysis/findings/overview.h"

// An overview as a file stores it, with all that its reports need. Only the build that wrote one
// reads it, so its keys are free to change.
namespace warpsight {

std::string overview_as_json(const Overview& overview);
// Of a run that is only an outline. Throws Error for anything that could not be of that run.
Overview overview_from_json(std::string_view json, AnalysedRun analysed);

}  // namespace warpsight
