#pragma once

#include <string>
#include <vector>

#include "analysis/steps/scope.h"
#include "app/engine/open.h"

namespace warpsight {

// A digest of each run of one input, cut to the scope. That of HOST:PATH is made on the host.
Profile digest_input(const std::string& input, const Scope& scope, Progress& progress);

}  // namespace warpsight
