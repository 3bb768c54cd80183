#include "collector/record/linux/system.h"

#include <cerrno>
#include <cstdlib>

#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

namespace warpsight::collector {

std::string last_error() {
  return std::generic_category().message(errno);
}

std::string_view environment_variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

Descriptor::~Descriptor() {
  const int callers_errno = errno;
  if (number_ >= 0) close(number_);
  errno = callers_errno;
}

Descriptor Descriptor::open(const fs::path& path, int flags) {
  // Without O_NONBLOCK, a pipe in place of a file would hang us.
  return Descriptor(::open(path.c_str(), flags | O_CLOEXEC | O_NONBLOCK, 0600));
}

std::uint64_t Descriptor::size() const {
  struct stat status {};
  return fstat(number_, &status) == 0 && S_ISREG(status.st_mode)
             ? static_cast<std::uint64_t>(status.st_size)
             : 0;
}

bool Descriptor::write_at(std::uint64_t position, std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = pwrite(number_, bytes.data(), bytes.size(), static_cast<off_t>(position));
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) return false;
    position += static_cast<std::uint64_t>(count);
    bytes.remove_prefix(static_cast<std::size_t>(count));
  }
  return true;
}

bool Descriptor::lock_alone() const {
  return flock(number_, LOCK_EX | LOCK_NB) == 0;
}

bool Descriptor::copy_from(const Descriptor& source) const {
  std::string bytes(std::size_t{1} << 20, '\0');
  for (std::uint64_t position = 0;;) {
    const ssize_t count =
        pread(source.number_, bytes.data(), bytes.size(), static_cast<off_t>(position));
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) return count == 0;
    if (!write_at(position, {bytes.data(), static_cast<std::size_t>(count)})) return false;
    position += static_cast<std::uint64_t>(count);
  }
}

std::shared_ptr<char> map_file(const Descriptor& file, std::size_t size, bool is_writable) {
  if (file.size() < size) return nullptr;
  void* memory =
      mmap(nullptr, size, PROT_READ | (is_writable ? PROT_WRITE : 0), MAP_SHARED, file.number(), 0);
  if (memory == MAP_FAILED) return nullptr;
  return {static_cast<char*>(memory), [size](char* bytes) { munmap(bytes, size); }};
}

Lock lock_on(const fs::path& path) {
  // NFS gives an exclusive lock only on a file that is open for writing.
  Descriptor file = Descriptor::open(path, O_RDWR);
  if (!file && errno == EISDIR) file = Descriptor::open(path, O_RDONLY);
  if (!file) return Lock::Unknown;
  if (file.lock_alone()) return Lock::Free;
  return errno == EWOULDBLOCK ? Lock::Held : Lock::Unknown;
}

}  // namespace warpsight::collector
