#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>

// Owners of what the operating system hands out.
namespace warpsight::collector {

namespace fs = std::filesystem;

// What errno says.
std::string last_error();
std::string_view environment_variable(const char* name);

class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  // A file that it makes is for this user alone. No program that we start inherits it.
  static Descriptor open(const fs::path& path, int flags);

  explicit operator bool() const { return number_ >= 0; }
  int number() const { return number_; }
  std::uint64_t size() const;
  // These say whether they could.
  bool write_at(std::uint64_t position, std::string_view bytes) const;
  bool lock_alone() const;
  // The bytes of `source` from its start, at the same positions.
  bool copy_from(const Descriptor& source) const;

 private:
  int number_;
};

// The first `size` bytes of a file, shared with all who map it. Null if that fails.
std::shared_ptr<char> map_file(const Descriptor& file, std::size_t size, bool is_writable);

// Whether some process holds a lock on the file or folder. Some file systems have no locks.
enum class Lock : std::uint8_t { Free, Held, Unknown };
Lock lock_on(const fs::path& path);

}  // namespace warpsight::collector
