#pragma once

#include <filesystem>
#include <memory>

#include "base/progress.h"

namespace warpsight::sqlite {
class WriteLock;
}

namespace warpsight::db {

// Whatever has the name that a new .warpsight file is about to take, which may be nothing.
// No other program can write to it while this object lives.
class OldDocument {
 public:
  // Throws Error if it is another kind of file, or is in use.
  explicit OldDocument(std::filesystem::path path);
  ~OldDocument();

  // Throws Error if it is of a newer version, or holds something that a save would lose.
  void check() const;
  // Copies what its user added to `draft`, a finished file, and clears the way for the rename.
  // The old file keeps all its data, wherever this fails or is killed.
  void hand_over(const std::filesystem::path& draft, const Progress& progress) const;

 private:
  std::filesystem::path path_;
  bool has_data_;
  std::unique_ptr<sqlite::WriteLock> lock_;
};

}  // namespace warpsight::db
