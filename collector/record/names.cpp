// The parts of recorder.h that need no collector.

#include <algorithm>
#include <chrono>
#include <fstream>

#include "collector/record/recorder.h"
#include "collector/record/spool_name.h"

namespace warpsight::collector {

namespace fs = std::filesystem;

std::optional<fs::path> output_for(const fs::path& spool) {
  const fs::path folder = spool.has_filename() ? spool : spool.parent_path();
  const std::string ending = folder.extension().string();
  if (ending.size() != kSpoolEnding.size() ||
      !ending.starts_with(kSpoolEnding.substr(0, kSpoolEnding.find('X'))))
    return std::nullopt;
  return folder.parent_path() / folder.stem();
}

std::vector<fs::path> spools_for(const fs::path& output) {
  std::vector<fs::path> spools;
  std::error_code unreadable;
  for (const fs::directory_entry& entry :
       fs::directory_iterator(output.has_parent_path() ? output.parent_path() : ".", unreadable)) {
    const fs::path name = entry.path().filename();
    if (output_for(name) == output.filename() && entry.is_directory(unreadable))
      spools.push_back(output.parent_path() / name);
  }
  std::ranges::sort(spools, {},
                    [&](const fs::path& spool) { return fs::last_write_time(spool, unreadable); });
  return spools;
}

std::string job_of(const fs::path& spool) {
  std::string job;
  std::error_code missing;
  if (fs::is_regular_file(spool / kJobFile, missing)) std::ifstream(spool / kJobFile) >> job;
  return job;
}

bool has_just_ended(const fs::path& spool) {
  std::error_code missing;
  const fs::file_time_type ended = fs::last_write_time(spool / kEndFile, missing);
  return !missing && ended > fs::file_time_type::clock::now() - std::chrono::seconds(10);
}

std::string command_line(const std::vector<std::string>& words) {
  constexpr std::string_view kPlain =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=./:,@%";
  std::string line;
  for (const std::string& word : words) {
    if (!line.empty()) line += ' ';
    const bool is_plain = !word.empty() && word.find_first_not_of(kPlain) == std::string::npos;
    if (!is_plain) line += '\'';
    for (const char c : word) line += c == '\'' ? std::string("'\\''") : std::string(1, c);
    if (!is_plain) line += '\'';
  }
  return line;
}

}  // namespace warpsight::collector
