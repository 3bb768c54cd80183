#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/progress.h"
#include "storage/build/window_filter.h"
#include "storage/document/query.h"
#include "storage/model/marks.h"

// The .warpsight file: any number of runs in one SQLite database.
namespace warpsight::db {

// What to tell the user of a failure to read one.
std::string as_damaged(const Error& cause);

// Whether `head` is the start of such a file, of any version.
bool is_document(std::string_view head);
bool is_document_file(const std::filesystem::path& path);

// Fills a new or empty file. It keeps no journal: write beside the real path, then rename.
void write_document(std::span<const RunPtr> runs, const std::filesystem::path& path,
                    Progress& progress);

// Puts a list of marks for each run in place of those in a file that write_document() has just
// made. Runs never change and are too large to copy, so edited marks are saved this way.
void replace_marks(const std::filesystem::path& path, std::span<const std::vector<Mark>> by_run);

// Checks every id and every order that the model relies on, and never changes the file.
std::vector<Run> read_document(const std::filesystem::path& path, Progress& progress,
                               const WindowFinder* finder = nullptr);

}  // namespace warpsight::db
