#pragma once

#include "collector/read/survey.h"

// What follows from how the processes of a recording are related.
namespace warpsight::spool {

// Replaces the rank that each process found in its environment with the one that it has.
void settle_ranks(Survey& survey);

// Sets SurveyedProcess::early_end. The ranks must be settled.
void find_early_ends(Survey& survey);

}  // namespace warpsight::spool
