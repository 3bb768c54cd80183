// What can be told from the names and the small files of spools, without opening them.

#include <algorithm>
#include <chrono>
#include <fstream>

#include "base/shell_word.h"
#include "collector/record/recorder.h"
#include "collector/record/spool.h"

namespace warpsight::collector {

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
  std::string line;
  for (const std::string& word : words) line += (line.empty() ? "" : " ") + shell_argument(word);
  return line;
}

}  // namespace warpsight::collector
