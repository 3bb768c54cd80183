#include "storage/import/nsight/profiler_database.h"

#include <fstream>

#include <fmt/format.h>

#include "base/text.h"
#include "storage/import/nsight/nsys_database.h"
#include "storage/import/nsight/nvprof_database.h"
#include "storage/sqlite/side_files.h"

namespace warpsight {
namespace {

// "4096 of 8192 bytes", or nothing for a whole file. SQLite would call it only "malformed".
std::string where_cut_off(const std::filesystem::path& file) {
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
  if (size >= kHeaderSize && size >= expected) return {};
  const std::string of_all = size < kHeaderSize ? "" : fmt::format(" of {}", expected);
  return fmt::format("{}{} bytes", size, of_all);
}

bool holds_events(const Run& run) {
  return (run.timeline && run.timeline->size() > 0) || !run.metrics.empty();
}

void say_it_is_cut_off(Run& run, const nsight::Tables& tables, const std::string& cut) {
  run.diagnostics.add(DiagnosticCode::Truncated,
                      "The database is cut off; all whole rows before the cut were read", cut);
  for (const std::string& table : tables.cut_off())
    run.diagnostics.add(DiagnosticCode::Note, "Tables have lost rows to the cut",
                        valid_utf8(table));
}

// Rows may have been deleted or numbered with gaps, so a refusal rests on a true count.
void refuse_if_too_large(const nsight::Tables& tables) {
  const auto require_memory = [&](bool count) {
    std::uint64_t events = 0;
    for (const std::string table : {"CUPTI_ACTIVITY_KIND_RUNTIME", "CUPTI_ACTIVITY_KIND_KERNEL",
                                    "CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL",
                                    "CUPTI_ACTIVITY_KIND_MEMCPY", "NVTX_EVENTS", "OSRT_API"}) {
      if (!tables.has(table)) continue;
      events += static_cast<std::uint64_t>(count ? tables.how_many_rows(table)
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

std::vector<Run> read_tables(const std::filesystem::path& file, Progress& progress,
                             const TableReader& read) {
  sqlite::refuse_stray_side_files(file);
  const std::string cut = sqlite::needs_recovery(file) ? "" : where_cut_off(file);
  const auto refuse_as_cut_off = [&cut] {
    if (cut.empty()) return;
    throw Error("the database is cut off after " + cut +
                ", before its events; copy or export it again");
  };
  std::optional<sqlite::Database> database;
  try {
    database = sqlite::Database::open_read_only(file, !cut.empty());
    database->cancel_on(progress.stop_token());
    nsight::Tables tables(*database, progress);
    std::vector<Run> runs = read(tables);
    if (cut.empty()) return runs;
    std::erase_if(runs, [](const Run& run) { return !holds_events(run); });
    for (Run& run : runs) say_it_is_cut_off(run, tables, cut);
    if (!runs.empty()) return runs;
  } catch (const Error& error) {
    refuse_as_cut_off();
    if (!database) throw;
    throw Error(fmt::format("the database is damaged ({}); copy or export it again", error.what()));
  }
  refuse_as_cut_off();
  return {};
}

Run read_profiler_database(const std::filesystem::path& file, Progress& progress,
                           WindowFilter* filter) {
  std::vector<Run> runs = read_tables(file, progress, [&](nsight::Tables& tables) {
    std::vector<Run> read;
    if (filter == nullptr) refuse_if_too_large(tables);
    if (nsight::is_nsys_database(tables)) {
      read.push_back(nsight::read_nsys_database(tables, filter, progress));
    } else if (nsight::is_nvprof_database(tables)) {
      read.push_back(nsight::read_nvprof_database(tables, filter, progress));
    }
    return read;
  });
  if (!runs.empty()) return std::move(runs[0]);
  throw NotAProfile(
      "it is an SQLite database, but not one of Nsight Systems, nvprof, rocprofv3 or Warpsight");
}

}  // namespace warpsight
