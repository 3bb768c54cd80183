#pragma once

#include <stop_token>
#include <string>

#include "analysis/run/analysed_run.h"

namespace warpsight {

struct DigestRequest {
  std::string step_range;  // The range whose calls are the steps, if chosen.
  // Where the trace lies.
  std::string host;
  std::string trace;
};

// A run with no events that stands in for a trace: see analysis/run/digest.h. Its rows come
// largest first. Throws Error for a run that is neither a trace nor a digest.
RunPtr make_digest(const AnalysedRunPtr& analysed, const DigestRequest& request,
                   const std::stop_token& stop = {});

}  // namespace warpsight
