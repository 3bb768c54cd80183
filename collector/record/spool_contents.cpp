#include <fcntl.h>
#include <unistd.h>

#include "base/error.h"
#include "collector/record/spool.h"

namespace warpsight::collector {

namespace {

Error cannot_read(const fs::path& path, const std::string& cause) {
  return Error("cannot read " + path.filename().string() + ": " + cause);
}

// It opens the file each time, since there can be more streams than we may have files open.
void read_file(const fs::path& path, std::uint64_t position, std::span<char> bytes) {
  const Descriptor file = Descriptor::open(path, O_RDONLY);
  if (!file) throw cannot_read(path, last_error());
  while (!bytes.empty()) {
    const ssize_t count =
        pread(file.number(), bytes.data(), bytes.size(), static_cast<off_t>(position));
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) throw cannot_read(path, count == 0 ? "it has become shorter" : last_error());
    position += static_cast<std::uint64_t>(count);
    bytes = bytes.subspan(static_cast<std::size_t>(count));
  }
}

// The first `saved` bytes of a file, and then `tail`.
spool::StreamBytes stream_of(const fs::path& path, std::uint64_t saved, std::string tail) {
  const std::uint64_t size = saved + tail.size();
  return {size,
          [path, saved, tail = std::move(tail)](std::uint64_t position, std::span<char> bytes) {
            const std::size_t in_file = std::min(bytes.size(), saved - std::min(saved, position));
            if (in_file > 0) read_file(path, position, bytes.first(in_file));
            if (in_file < bytes.size())
              tail.copy(&bytes[in_file], bytes.size() - in_file, position + in_file - saved);
          }};
}

}  // namespace

std::vector<spool::StreamBytes> Spool::contents() {
  find_new_rings();
  struct Unsaved {
    std::uint64_t from = UINT64_MAX;
    std::string bytes;
  };
  std::map<fs::path, Unsaved> files;
  for (const auto& [number, ring] : rings_) {
    Unsaved& unsaved = files[stream_file(number)];
    unsaved.from = ring.copy_unsaved(unsaved.bytes);
  }
  for (const fs::directory_entry& entry : fs::directory_iterator(folder_)) {
    if (entry.path().filename().string().starts_with(spool::kStreamPrefix)) files[entry.path()];
  }

  std::vector<spool::StreamBytes> streams;
  for (auto& [path, unsaved] : files) {
    const Descriptor file = Descriptor::open(path, O_RDONLY);
    if (!file && errno != ENOENT && unsaved.from > 0) throw cannot_read(path, last_error());
    const std::uint64_t saved = std::min(file.size(), unsaved.from);
    streams.push_back(
        stream_of(path, saved, saved == unsaved.from ? std::move(unsaved.bytes) : ""));
  }
  return streams;
}

}  // namespace warpsight::collector
