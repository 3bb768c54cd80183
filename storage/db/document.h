#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "storage/model/progress.h"
#include "storage/model/run.h"
#include "storage/model/sieve.h"

// The .warpsight file: any number of runs in one SQLite database.
namespace warpsight::db {

// Whether `head` is the start of such a file, of any version.
bool is_document(std::string_view head);

// Fills a new or empty file. It keeps no journal: write beside the real path, then rename.
void write_document(std::span<const RunPtr> runs, const std::filesystem::path& path,
                    Progress& progress);

// Checks every id and every order that the model relies on, and never changes the file.
std::vector<Run> read_document(const std::filesystem::path& path, Progress& progress,
                               const PartFinder* finder = nullptr);

struct QueryResult {
  using Value = std::variant<std::monostate, std::int64_t, double, std::string>;

  std::vector<std::string> columns;
  std::vector<std::vector<Value>> rows;
};

// Runs one read-only statement on a private copy of the runs, so that a query can touch no file
// and always meets this version's views.
QueryResult run_query(std::span<const RunPtr> runs, std::string_view sql, Progress& progress);

}  // namespace warpsight::db
