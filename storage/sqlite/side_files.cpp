#include "storage/sqlite/side_files.h"

#include <fstream>
#include <string>
#include <vector>

#include "base/error.h"
#include "storage/sqlite/database.h"
#include "storage/sqlite/pages.h"

namespace warpsight::sqlite {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kJournalMagic = "\xd9\xd5\x05\xf9\x20\xa1\x63\xd7";
constexpr std::string_view kLogMagic = "\x37\x7f\x06";

fs::path beside(const fs::path& database, const char* suffix) {
  return fs::weakly_canonical(database) += suffix;
}

// SQLite follows no link in the place of a side file.
std::uintmax_t size_of(const fs::path& file) {
  std::error_code missing;
  if (!fs::is_regular_file(fs::symlink_status(file, missing))) return 0;
  const std::uintmax_t size = fs::file_size(file, missing);
  return missing ? 0 : size;
}

std::string bytes_at(const fs::path& file, std::uintmax_t offset, std::size_t count) {
  std::string bytes(count, '\0');
  std::ifstream(file, std::ios::binary)
      .seekg(static_cast<std::streamoff>(offset))
      .read(bytes.data(), std::ssize(bytes));
  return bytes;
}

std::uint64_t number_at(const fs::path& file, std::uintmax_t offset) {
  return read_big_endian(reinterpret_cast<const std::uint8_t*>(bytes_at(file, offset, 4).data()),
                         4);
}

// SQLite marks the file itself before it starts a log, and removes the log before the mark.
bool has_stray_log(const fs::path& database) {
  return size_of(beside(database, "-wal")) > 0 && !is_in_wal_mode(database);
}

// A journal states the size that its file had, and a file shrinks only after the commit.
bool has_stray_journal(const fs::path& database) {
  constexpr std::size_t kOldPageCountAt = 16;
  constexpr std::size_t kOldPageSizeAt = 24;
  const fs::path journal = beside(database, "-journal");
  return size_of(journal) > 0 && bytes_at(journal, 0, kJournalMagic.size()) == kJournalMagic &&
         number_at(journal, kOldPageCountAt) * number_at(journal, kOldPageSizeAt) >
             size_of(beside(database, ""));
}

bool has_log(const fs::path& database) {
  return size_of(beside(database, "-wal")) > 0 && !has_stray_log(database);
}

// A finished journal can be left in place, with its header zeroed. One that we may not read has to
// count as unfinished.
bool has_hot_journal(const fs::path& database) {
  const fs::path journal = beside(database, "-journal");
  return size_of(journal) > 0 && std::ifstream(journal, std::ios::binary).get() != 0 &&
         !has_stray_journal(database);
}

// The journal of a transaction over several databases ends in the name of a super-journal, and is
// void once that file is gone. After a rollback SQLite deletes the file of that name, which a
// forged journal could aim anywhere. So SQLite is never shown the name.
void hide_super_journal(const fs::path& journal) {
  constexpr std::size_t kTrailer = 16;  // The name's length, its checksum and the magic number.
  constexpr std::uint64_t kLongestName = 4096;
  const std::uintmax_t size = size_of(journal);
  if (size < kTrailer) return;
  if (!bytes_at(journal, size - kTrailer, kTrailer).ends_with(kJournalMagic)) return;
  const std::uint64_t length = number_at(journal, size - kTrailer);
  if (length == 0 || length > kLongestName || length > size - kTrailer) return;
  std::error_code unknown;
  if (fs::exists(bytes_at(journal, size - kTrailer - length, length), unknown)) {
    fs::resize_file(journal, size + kTrailer);
  } else {
    fs::remove(journal);
  }
}

// Leaves the file in rollback mode. A connection that outlives the file then finds that it was
// replaced, where in WAL mode it would start a log beside the new one.
void recover(const fs::path& database) {
  hide_super_journal(beside(database, "-journal"));
  Database::open_to_recover(database).execute(
      "PRAGMA locking_mode = EXCLUSIVE; PRAGMA synchronous = EXTRA; PRAGMA journal_mode = DELETE");
}

std::vector<std::pair<std::uintmax_t, fs::file_time_type>> state_of(const fs::path& database) {
  std::vector<std::pair<std::uintmax_t, fs::file_time_type>> state;
  for (const char* suffix : {"", "-wal", "-journal"}) {
    std::error_code missing;
    const fs::path file = beside(database, suffix);
    state.emplace_back(size_of(file), fs::last_write_time(file, missing));
  }
  return state;
}

// Returns why it failed, or nothing.
std::string copy_files(const fs::path& database, const fs::path& copy) {
  for (const auto& [suffix, counts] : {std::pair("", true), std::pair("-wal", has_log(database)),
                                       std::pair("-journal", has_hot_journal(database))}) {
    const fs::path from = beside(database, suffix);
    const fs::path to = fs::path(copy) += suffix;
    fs::remove(to);
    if (!counts) continue;
    std::error_code failure;
    if (!fs::copy_file(from, to, failure))
      return "cannot copy " + from.string() + " to " + to.string() + ": " + failure.message();
    fs::permissions(to, fs::perms::owner_read | fs::perms::owner_write);
  }
  return {};
}

}  // namespace

bool has_side_file_header(std::string_view head) {
  return head.starts_with(kJournalMagic) || head.starts_with(kLogMagic);
}

bool is_in_wal_mode(const fs::path& database) {
  constexpr std::size_t kReadVersionAt = 19;
  return bytes_at(database, kReadVersionAt, 1) == "\x02";
}

bool needs_recovery(const fs::path& database) {
  return has_log(database) || has_hot_journal(database);
}

void refuse_stray_side_files(const fs::path& database) {
  if (!has_stray_log(database) && !has_stray_journal(database)) return;
  throw Error(beside(database, has_stray_log(database) ? "-wal" : "-journal").string() +
              " was left by an earlier file of this name; move it to another folder before any "
              "program opens this one, since SQLite would mix the two");
}

std::uintmax_t copy_recovered(const fs::path& database, const fs::path& copy) {
  // With no lock, only files that stood still during the copy are sure to belong together.
  constexpr int kTries = 5;
  for (int i = 0; i < kTries; ++i) {
    const auto before = state_of(database);
    const std::string failure = copy_files(database, copy);
    if (state_of(database) != before) continue;
    if (!failure.empty())
      throw Error("a part of it is in a file beside it, so it is read from a copy in TMPDIR; " +
                  failure);
    try {
      recover(copy);
    } catch (const Error& error) {
      throw Error(std::string("a copy of it in TMPDIR cannot be joined with the -wal or -journal "
                              "file that lies beside it (") +
                  error.what() + "); keep a copy of both before any program opens it");
    }
    std::uintmax_t bytes = 0;
    for (const auto& [size, time] : before) bytes += size;
    return bytes;
  }
  throw Error("another program keeps writing to it; open it when that has finished");
}

void retire_side_files(const fs::path& database) {
  if (has_stray_log(database)) fs::remove(beside(database, "-wal"));
  if (has_stray_journal(database)) fs::remove(beside(database, "-journal"));
  if (size_of(beside(database, "")) > 0 && (is_in_wal_mode(database) || has_hot_journal(database)))
    recover(database);
  for (const char* suffix : {"-wal", "-shm", "-journal"}) fs::remove(beside(database, suffix));
}

void refuse_foreign_neighbours(const fs::path& database) {
  for (const char* suffix : {"-wal", "-journal"}) {
    const fs::path file = beside(database, suffix);
    const std::string head = size_of(file) > 0 ? bytes_at(file, 0, kJournalMagic.size()) : "";
    if (!head.empty() && head[0] != '\0' && !has_side_file_header(head))
      throw Error("SQLite would delete " + file.string() + " as its own; choose another name");
  }
}

}  // namespace warpsight::sqlite
