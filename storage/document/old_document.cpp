#include "storage/document/old_document.h"

#include "storage/document/document.h"
#include "storage/document/schema.h"
#include "storage/document/user_additions.h"
#include "storage/sqlite/side_files.h"
#include "storage/sqlite/write_lock.h"

namespace warpsight::db {
namespace {

namespace fs = std::filesystem;

sqlite::Database open_checked(const fs::path& path) {
  std::optional<sqlite::Database> database;
  try {
    database.emplace(sqlite::Database::open_read_only(path));
  } catch (const Error& error) {
    throw Error(
        std::string(
            "it cannot be checked for tables of your own, so remove it or choose another name\n") +
        error.what());
  }
  if (database->integer("PRAGMA user_version") > kFormatVersion)
    throw Error("a newer Warpsight saved it; choose another name");
  check_user_additions(*database);
  return std::move(*database);
}

}  // namespace

OldDocument::OldDocument(fs::path path)
    : path_(std::move(path)), has_data_(fs::is_regular_file(path_) && !fs::is_empty(path_)) {
  if (has_data_ && !is_document_file(path_))
    throw Error("it exists and is not a .warpsight file; choose another name");
  if (path_.extension() != ".warpsight") sqlite::refuse_foreign_neighbours(path_);
  lock_ = std::make_unique<sqlite::WriteLock>(path_);
}

OldDocument::~OldDocument() = default;

void OldDocument::check() const {
  if (has_data_) open_checked(path_);
}

void OldDocument::hand_over(const fs::path& draft, const Progress& progress) const {
  if (has_data_) {
    sqlite::Database old = open_checked(path_);
    old.cancel_on(progress.stop_token());
    copy_user_additions(old, draft, progress.stop_token());
  }
  progress.check();
  sqlite::retire_side_files(path_);
}

}  // namespace warpsight::db
