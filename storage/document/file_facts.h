#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <vector>

#include "base/json_members.h"

namespace warpsight::db {

// What a .warpsight file says about itself, which can be had without loading its events.
struct FileFacts {
  std::vector<JsonMember> metadata;  // Of its first run.
  std::int64_t rows = 0;             // Events, and rows of printed tables.
  std::int64_t wall = 0;             // Of its longest run, in nanoseconds.
};

// Empty if the file is missing or cannot be read.
std::optional<FileFacts> read_facts(const std::filesystem::path& path);

}  // namespace warpsight::db
