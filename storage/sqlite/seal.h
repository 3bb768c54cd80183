#pragma once

#include <filesystem>

// SQLite counts the transactions that change a file in its header. A seal is a count that no file
// reaches by itself, so any later change through SQLite breaks it, and a dump or a backup lacks it.
namespace warpsight::sqlite {

// The file must be closed.
void seal(const std::filesystem::path& file);
bool is_sealed(const std::filesystem::path& file);

}  // namespace warpsight::sqlite
