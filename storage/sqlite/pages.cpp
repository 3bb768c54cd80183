#include "storage/sqlite/pages.h"

#include <mutex>

#include "base/error.h"

namespace warpsight::sqlite {
namespace {

// In the file's header.
constexpr std::int64_t kReservedBytesAt = 20;
constexpr std::int64_t kPageCountAt = 28;

// The page that holds this byte is left unused, for locks.
constexpr std::int64_t kLockedByte = std::int64_t{1} << 30;

void check(int status) {
  if (status != SQLITE_OK) throw Error(sqlite3_errstr(status));
}

}  // namespace

PageFile::PageFile(const Database& database)
    : database_(database),
      page_size_(static_cast<std::size_t>(database.integer("PRAGMA page_size"))),
      usable_size_(page_size_),
      page_count_(static_cast<std::uint32_t>(database.integer("PRAGMA page_count"))) {
  check(sqlite3_file_control(database.get(), "main", SQLITE_FCNTL_FILE_POINTER,
                             static_cast<void*>(&file_)));
  std::uint8_t reserved = 0;
  check(file_->pMethods->xRead(file_, &reserved, 1, kReservedBytesAt));
  usable_size_ -= reserved;
}

std::uint32_t PageFile::root_of(std::string_view table) const {
  Statement root =
      database_.prepare("SELECT rootpage FROM sqlite_master WHERE type = 'table' AND name = ?");
  return root.bind(table).step() ? static_cast<std::uint32_t>(root.integer(0)) : 0;
}

std::int64_t PageFile::offset_of(std::uint32_t page) const {
  return (std::int64_t{page} - 1) * static_cast<std::int64_t>(page_size_);
}

void PageFile::read(std::uint32_t page, std::uint8_t* bytes, std::size_t count) const {
  if (page < 2 || page + count - 1 > page_count_) check(SQLITE_CORRUPT);
  // Threads share one open file, so that a save which replaces it cannot come between them.
  static std::mutex one_at_a_time;
  const std::scoped_lock turn(one_at_a_time);
  const int status =
      file_->pMethods->xRead(file_, bytes, static_cast<int>(count * page_size_), offset_of(page));
  check(status == SQLITE_IOERR_SHORT_READ ? SQLITE_CORRUPT : status);
}

void PageFile::write(std::uint32_t page, const std::uint8_t* bytes) {
  check(file_->pMethods->xWrite(file_, bytes, static_cast<int>(page_size_), offset_of(page)));
}

std::uint32_t PageFile::append(const std::uint8_t* bytes) {
  if (offset_of(++page_count_) == kLockedByte) ++page_count_;
  write(page_count_, bytes);
  return page_count_;
}

void PageFile::save_page_count() {
  std::array<std::uint8_t, 4> count{};
  write_big_endian(count.data(), count.size(), page_count_);
  check(file_->pMethods->xWrite(file_, count.data(), count.size(), kPageCountAt));
}

}  // namespace warpsight::sqlite
