#pragma once

#include <filesystem>
#include <functional>
#include <span>

#include "base/progress.h"
#include "storage/model/marks.h"
#include "storage/model/run.h"

// These leave any old file whole when they fail, and replace only a file of their own kind.
namespace warpsight {

// Calls `write` to make a whole .warpsight file of a new, empty one, which it must close. That file
// then takes the place of `path`, with the tables that the user had added to the old one.
void replace_document(const std::filesystem::path& path, const Progress& progress,
                      const std::function<void(const std::filesystem::path&)>& write);

// As a .warpsight file. `marks`, if given, has a list for each run, to save in place of its own.
void save_runs(std::span<const RunPtr> runs, const std::filesystem::path& path, Progress& progress,
               std::span<const std::vector<Mark>> marks = {});

// As Chrome JSON, gzipped if the name ends in ".gz".
void export_trace(const Run& run, const std::filesystem::path& path, Progress& progress);

// Throws the Error that save_runs() would for this path, for work that takes long before it saves.
void check_can_save(const std::filesystem::path& path);

// Throws the Error that export_trace() would for this path.
void check_can_export(const std::filesystem::path& path);

// Throws Error if `output` is the file `input`, under any name.
void refuse_overwriting(const std::filesystem::path& input, const std::filesystem::path& output);
// Throws Error if `output` is a file that one of `runs` came from.
void refuse_overwriting(std::span<const RunPtr> runs, const std::filesystem::path& output);

}  // namespace warpsight
