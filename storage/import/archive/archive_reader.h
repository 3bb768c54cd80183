#pragma once

#include <exception>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "storage/import/core/input.h"

struct archive;

namespace warpsight {

// Walks through the files of an archive, front to back, with libarchive. Nothing is unpacked to
// disk and no index is needed, so a pipe and an archive that is cut off read like any other.
class ArchiveReader {
 public:
  // Zip, tar, and anything under xz or bzip2. Input has taken off gzip and zstd already.
  static bool recognises(std::string_view head);

  explicit ArchiveReader(Input& input);
  ArchiveReader(const ArchiveReader&) = delete;
  ArchiveReader& operator=(const ArchiveReader&) = delete;

  // Moves to the next regular file and gives its path. Empty at the end, or where the archive can
  // be followed no further.
  std::optional<std::string> next_file();
  // Reads from the current file, as ByteSource::read does.
  std::size_t read(std::span<char> buffer);

  bool cut_off() const { return cut_off_; }
  // Why the walk stopped early in an archive that is not cut off.
  const std::string& damage() const { return damage_; }

 private:
  std::ptrdiff_t refill(const void** bytes) noexcept;
  void note_failure(std::ptrdiff_t status);
  std::string library_message() const;

  Input& input_;
  std::string buffer_;
  bool is_compressed_ = false;
  bool input_ended_ = false;
  bool is_encrypted_ = false;
  bool cut_off_ = false;
  std::string damage_;
  std::exception_ptr input_failure_;  // Waits here, since it must not pass through C code.
  std::unique_ptr<archive, int (*)(archive*)> archive_;
};

}  // namespace warpsight
