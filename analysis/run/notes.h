#pragma once

#include <string>
#include <vector>

#include "storage/model/run.h"

// What a reader should know before trusting a run's figures.
namespace warpsight {

// A diagnostic in a line: "Events have no time (3; first: line 7)"
std::string describe(const Diagnostic& diagnostic);

// What misleads in a table that PyTorch printed, a sentence each.
std::vector<std::string> printed_table_notes(const Run& run);

}  // namespace warpsight
