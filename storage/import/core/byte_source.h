#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <span>
#include <string>

namespace warpsight {

// Bytes that are read once, front to back: a file, a pipe, a decompressor or an archive's member.
class ByteSource {
 public:
  virtual ~ByteSource() = default;

  // Fills some of `buffer` and says how much. 0 means the end. Throws Error.
  virtual std::size_t read(std::span<char> buffer) = 0;
  // How much has been read, from 0 to 1, or a negative number if the size is not known.
  virtual double fraction_read() const { return -1; }
  // After the end: whether the bytes stopped short, as in a compressed file that was cut off.
  virtual bool cut_off() const { return false; }
};

std::unique_ptr<ByteSource> file_source(const std::filesystem::path& path);
std::unique_ptr<ByteSource> standard_input_source();
std::unique_ptr<ByteSource> memory_source(std::string bytes);

}  // namespace warpsight
