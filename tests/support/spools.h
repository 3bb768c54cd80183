#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

#include "collector/read/cursor.h"
#include "collector/read/read_spool.h"

namespace warpsight::spool {

// Reads streams that are joined end to end, as `cat` joins them.
inline std::vector<Run> read_spool(std::string_view bytes, Progress& progress) {
  std::vector<StreamBytes> streams;
  while (!bytes.empty()) {
    // Text inside a record may hold kMagic, so the search begins after the last whole record.
    Cursor cursor(bytes.substr(bytes.starts_with(kMagic) ? kMagic.size() : 1));
    while (cursor.next()) {
    }
    const std::size_t end = bytes.find(kMagic, bytes.size() - cursor.rest().size());
    streams.push_back(stream_in_memory(bytes.substr(0, end)));
    bytes.remove_prefix(streams.back().size);
  }
  Scratch scratch(std::filesystem::temp_directory_path());
  return load_runs(read_streams(streams, {}, scratch, progress));
}

}  // namespace warpsight::spool
