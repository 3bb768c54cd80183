#pragma once

#include <filesystem>
#include <stop_token>

#include "storage/sqlite/database.h"

// The tables, views, indexes, triggers and columns that a user has added to a .warpsight file.
// They are copied as data, and no expression in them is run.
namespace warpsight::db {

// Throws Error if one of them could be made again only by running its SQL.
void check_user_additions(const sqlite::Database& old);

// Adds them to `draft`, a finished file that is to take the place of `old`. The value of an added
// column stays with its row. If `draft` lacks that row, the row goes to a table TABLE_kept.
void copy_user_additions(const sqlite::Database& old, const std::filesystem::path& draft,
                         const std::stop_token& stop);

}  // namespace warpsight::db
