#include "tests/support/files.h"

#include <fstream>
#include <sstream>

#include "storage/export/chrome_json.h"
#include "storage/import/formats.h"

namespace warpsight::test {

std::filesystem::path source_path(std::string_view relative) {
  return std::filesystem::path(WARPSIGHT_SOURCE_DIR) / relative;
}

std::string read_file(const std::filesystem::path& path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file) throw std::runtime_error("cannot read " + path.string());
  std::ostringstream bytes;
  bytes << file.rdbuf();
  return bytes.str();
}

void write_file(const std::filesystem::path& path, std::string_view bytes) {
  std::ofstream(path, std::ios::binary) << bytes;
}

std::vector<Run> import_all(std::string bytes) {
  Progress progress;
  return Importer(progress, built_in_formats()).read("input", memory_source(std::move(bytes)));
}

Run import_one(std::string bytes) {
  std::vector<Run> runs = import_all(std::move(bytes));
  if (runs.size() != 1) throw std::runtime_error(std::to_string(runs.size()) + " runs, not one");
  return std::move(runs[0]);
}

std::string import_error(std::string bytes) {
  try {
    import_all(std::move(bytes));
  } catch (const Error& error) {
    return error.what();
  }
  return "accepted";
}

std::string exported(const Run& run) {
  std::string json;
  Progress progress;
  write_chrome_json(
      run, [&](std::string_view piece) { json += piece; }, progress);
  return json;
}

}  // namespace warpsight::test
