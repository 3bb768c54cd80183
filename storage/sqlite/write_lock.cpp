#include "storage/sqlite/write_lock.h"

#include <cerrno>
#include <chrono>
#include <thread>

#include <fcntl.h>
#include <unistd.h>

#include "base/error.h"
#include "storage/sqlite/side_files.h"

namespace warpsight::sqlite {

namespace {

// https://www.sqlite.org/lockingv3.html
constexpr off_t kPendingByte = off_t{1} << 30;
constexpr off_t kReservedByte = kPendingByte + 1;
constexpr off_t kLockBytes = 512;

// False only if another program holds these bytes for more than a second.
bool lock(int file, off_t first, off_t count) {
  struct flock range {};
  range.l_type = F_WRLCK;
  range.l_whence = SEEK_SET;
  range.l_start = first;
  range.l_len = count;
  for (int i = 0; i < 50; ++i) {
    // A process would lose an ordinary lock on closing any descriptor of the file.
    if (fcntl(file, F_OFD_SETLK, &range) == 0 || (errno != EAGAIN && errno != EACCES)) return true;
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
  return false;
}

}  // namespace

WriteLock::WriteLock(const std::filesystem::path& database)
    : file_(open(database.c_str(), O_RDWR | O_CLOEXEC)) {
  if (file_ < 0) return;
  // A plain reader may go on with the old file. One that shares side files with it may not.
  if (lock(file_, kReservedByte, 1) && (!(is_in_wal_mode(database) || needs_recovery(database)) ||
                                        lock(file_, kPendingByte, kLockBytes)))
    return;
  close(file_);
  throw Error("another program has it open for writing; close it there, or choose another name");
}

WriteLock::~WriteLock() {
  if (file_ >= 0) close(file_);
}

}  // namespace warpsight::sqlite
