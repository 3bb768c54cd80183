#include "storage/import/nsight/profiler_database.h"

#include <fstream>

#include <fmt/format.h>

#include "storage/import/nsight/nsys_database.h"
#include "storage/import/nsight/nvprof_database.h"
#include "storage/sqlite/side_files.h"

namespace warpsight {
namespace {

// SQLite would call such a file only "malformed".
void refuse_if_cut_off(const std::filesystem::path& file) {
  constexpr std::size_t kHeaderSize = 100;
  std::string header(kHeaderSize, '\0');
  std::ifstream(file, std::ios::binary).read(header.data(), kHeaderSize);
  const auto big_endian = [&header](std::size_t at, std::size_t length) {
    std::uint64_t value = 0;
    for (const char byte : header.substr(at, length)) {
      value = value << 8 | static_cast<unsigned char>(byte);
    }
    return value;
  };
  const std::uint64_t page_size = big_endian(16, 2) == 1 ? 65536 : big_endian(16, 2);
  const bool page_count_is_current = big_endian(24, 4) == big_endian(92, 4);
  const std::uint64_t expected = page_count_is_current ? page_size * big_endian(28, 4) : 0;
  const std::uint64_t size = std::filesystem::file_size(file);
  if (size >= kHeaderSize && size >= expected) return;
  const std::string of_all = size < kHeaderSize ? "" : fmt::format(" of {}", expected);
  throw Error(fmt::format("the database is cut off after {}{} bytes; copy or export it again", size,
                          of_all));
}

// Rows may have been deleted or numbered with gaps, so a refusal rests on a true count.
void refuse_if_too_large(const sqlite::Database& database, const nsight::Tables& tables) {
  const auto require_memory = [&](bool count) {
    std::uint64_t events = 0;
    for (const std::string table : {"CUPTI_ACTIVITY_KIND_RUNTIME", "CUPTI_ACTIVITY_KIND_KERNEL",
                                    "CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL",
                                    "CUPTI_ACTIVITY_KIND_MEMCPY", "NVTX_EVENTS", "OSRT_API"}) {
      if (!tables.has(table)) continue;
      events += static_cast<std::uint64_t>(count ? database.integer("SELECT count(*) FROM " + table)
                                                 : tables.about_how_many_rows(table));
    }
    require_memory_for(events);
  };
  try {
    require_memory(false);
  } catch (const NotEnoughMemory&) {
    require_memory(true);
  }
}

std::vector<Run> read_database(Input& input, Importer& importer) {
  std::vector<Run> runs;
  runs.push_back(read_profiler_database(input.as_file(), importer.progress(), input.filter()));
  return runs;
}

}  // namespace

Format profiler_database_format() {
  return {sqlite::has_sqlite_header, read_database};
}

sqlite::Database open_profiler_database(const std::filesystem::path& file,
                                        const Progress& progress) {
  sqlite::refuse_stray_side_files(file);
  if (!sqlite::needs_recovery(file)) refuse_if_cut_off(file);
  sqlite::Database database = sqlite::Database::open_read_only(file);
  database.cancel_on(progress.stop_token());
  return database;
}

Run read_profiler_database(const std::filesystem::path& file, Progress& progress,
                           WindowFilter* filter) {
  const sqlite::Database database = open_profiler_database(file, progress);
  nsight::Tables tables(database, progress);
  try {
    if (filter == nullptr) refuse_if_too_large(database, tables);
    if (nsight::is_nsys_database(tables))
      return nsight::read_nsys_database(tables, filter, progress);
    if (nsight::is_nvprof_database(tables))
      return nsight::read_nvprof_database(tables, filter, progress);
  } catch (const Error& error) {
    throw Error(fmt::format("the database is damaged ({}); copy or export it again", error.what()));
  }
  throw NotAProfile(
      "it is an SQLite database, but not one of Nsight Systems, nvprof, rocprofv3 or Warpsight");
}

}  // namespace warpsight
