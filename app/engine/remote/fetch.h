#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "analysis/steps/scope.h"
#include "app/engine/remote/place.h"
#include "base/progress.h"

// Files on another machine. These throw Error with the host's name, or Cancelled.
namespace warpsight::remote {

struct Fetched {
  std::filesystem::path file;  // A packed .warpsight file in the cache.
  std::string far_path;        // Absolute.
  std::vector<std::string> passed_over;
  bool was_cached = false;
};

// Has the host read the place, and send its runs or their digests, unless the cache has them and
// the host's files are unchanged. Runs come cut to the scope, and marked as that part.
Fetched fetch(const Place& place, const Scope& scope, bool wants_digests, Progress& progress);

struct Listing {
  struct Entry {
    std::string name;
    std::optional<std::int64_t> bytes;  // Empty for a folder.
  };

  std::string folder;          // Absolute.
  std::vector<Entry> entries;  // Folders first, and no hidden ones.
};

// What is in a folder, or beside a file.
Listing list_folder(const Place& place, Progress& progress);

// Sixteen hex digits that stand for the text.
std::string hash_of(std::string_view text);

}  // namespace warpsight::remote
