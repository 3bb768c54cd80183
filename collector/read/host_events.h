#pragma once

#include "collector/read/run_draft.h"

namespace warpsight::spool {

// Adds the ops, ranges and marks of one process. Returns the names of the innermost events that
// never ended, one for each thread that has any.
std::vector<std::string> read_host_events(const SurveyedProcess& process, RunDraft& draft,
                                          const Progress& progress);

}  // namespace warpsight::spool
