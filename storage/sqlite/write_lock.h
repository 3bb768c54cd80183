#pragma once

#include <filesystem>

namespace warpsight::sqlite {

// Keeps other programs from writing to a database while it is replaced, by the locks that SQLite
// itself takes. It does nothing if the file is absent, or its file system has no locks.
class WriteLock {
 public:
  // Throws Error if another program is writing to it, or has it open in WAL mode.
  explicit WriteLock(const std::filesystem::path& database);
  WriteLock(const WriteLock&) = delete;
  WriteLock& operator=(const WriteLock&) = delete;
  ~WriteLock();

 private:
  int file_ = -1;
};

}  // namespace warpsight::sqlite
