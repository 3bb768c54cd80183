#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "storage/import/core/input.h"
#include "storage/model/run.h"

// Digests as a JSON file of their own, and inside a .warpsight file.
namespace warpsight {

std::string digest_json(std::span<const RunPtr> digests);

bool is_digest_file(std::string_view head);
// `files` says how many are read together. Of a large job, each rank keeps only its largest rows.
std::vector<Run> read_digests(Input& input, std::size_t files);

// The run as a .warpsight file can hold it: with its digest, if it has one, in its metadata.
RunPtr with_digest_packed(const RunPtr& run);
// Takes that digest out again. Throws Error if it is damaged.
void unpack_digest(Run& run);

}  // namespace warpsight
