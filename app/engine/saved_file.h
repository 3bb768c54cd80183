#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/steps/scope.h"
#include "storage/document/outline.h"

namespace warpsight {

// Whether it is a .warpsight file that no other file beside it is opened with.
bool stands_alone(const std::filesystem::path& file);

// Whether opening a file of these runs gives them as they are stored, with no replays to join.
bool opens_as_stored(const Run& run, std::size_t runs_in_file);

// The outline of the one .warpsight file that the inputs are, if open_inputs() would give just what
// that file holds. Otherwise, and for any trouble with the file, nothing: open_inputs() then deals
// with it.
std::optional<db::Outline> outline_of(const std::vector<std::string>& inputs, const Scope& scope,
                                      bool with_samples, Progress& progress);

}  // namespace warpsight
