#pragma once

#include <cstdint>
#include <filesystem>
#include <string_view>

// A database is its file together with the -wal or -journal file beside it. The first holds changes
// that were committed, and the second undoes changes that were not. SQLite finds them by name
// alone, so it applies them to whichever file has that name. Links are followed, as SQLite does.
namespace warpsight::sqlite {

// Whether `head` is the start of a -wal file or of an unfinished -journal file.
bool has_side_file_header(std::string_view head);

// Whether the file alone differs from what SQLite would read.
bool needs_recovery(const std::filesystem::path& database);
bool is_in_wal_mode(const std::filesystem::path& database);
// Throws Error if a side file was plainly written for an earlier database of this name.
void refuse_stray_side_files(const std::filesystem::path& database);

// Writes to `copy` what SQLite would read, and changes nothing else. Returns the bytes it took in.
std::uintmax_t copy_recovered(const std::filesystem::path& database,
                              const std::filesystem::path& copy);

// Makes the file whole by itself, if it exists, and removes its side files, so that another file
// can take its name. A kill at any moment loses nothing. No other program may be using it.
void retire_side_files(const std::filesystem::path& database);
// Throws Error if a file has a side file's name by chance, and is not SQLite's.
void refuse_foreign_neighbours(const std::filesystem::path& database);

}  // namespace warpsight::sqlite
