#include "storage/import/core/byte_source.h"

#include <cstdio>
#include <system_error>

#include "base/error.h"

namespace warpsight {
namespace {

class FileSource final : public ByteSource {
 public:
  FileSource(std::FILE* file, std::uintmax_t size) : file_(file), size_(size) {}
  FileSource(const FileSource&) = delete;
  FileSource& operator=(const FileSource&) = delete;
  ~FileSource() override {
    if (file_ != stdin) std::fclose(file_);
  }

  std::size_t read(std::span<char> buffer) override {
    const std::size_t count = std::fread(buffer.data(), 1, buffer.size(), file_);
    if (std::ferror(file_) != 0) throw Error("cannot read it: " + last_error());
    done_ += count;
    return count;
  }
  double fraction_read() const override {
    return size_ == 0 ? -1 : static_cast<double>(done_) / static_cast<double>(size_);
  }

 private:
  std::FILE* file_;
  std::uintmax_t size_;
  std::uintmax_t done_ = 0;
};

class MemorySource final : public ByteSource {
 public:
  explicit MemorySource(std::string bytes) : bytes_(std::move(bytes)) {}

  std::size_t read(std::span<char> buffer) override {
    const std::size_t count = bytes_.copy(buffer.data(), buffer.size(), done_);
    done_ += count;
    return count;
  }

 private:
  std::string bytes_;
  std::size_t done_ = 0;
};

}  // namespace

std::unique_ptr<ByteSource> file_source(const std::filesystem::path& path) {
  std::error_code unknown;
  const std::uintmax_t size = std::filesystem::file_size(path, unknown);
  std::FILE* file = std::fopen(path.string().c_str(), "rb");
  if (file == nullptr) throw Error("cannot open it: " + last_error());
  return std::make_unique<FileSource>(file, unknown ? 0 : size);
}

std::unique_ptr<ByteSource> standard_input_source() {
  return std::make_unique<FileSource>(stdin, 0);
}

std::unique_ptr<ByteSource> memory_source(std::string bytes) {
  return std::make_unique<MemorySource>(std::move(bytes));
}

}  // namespace warpsight
