#include "base/replace_file.h"

#include <cerrno>
#include <cstdio>
#include <random>
#include <string>

#include <fcntl.h>
#include <unistd.h>

#include "base/error.h"

namespace warpsight {
namespace {

namespace fs = std::filesystem;

// Without this, a power cut can leave the new name on a file with no contents.
bool flush_to_disk(const fs::path& path) {
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return false;
  const bool flushed = fsync(file) == 0 || errno == EINVAL;  // Some file systems cannot.
  return close(file) == 0 && flushed;
}

class PartialFile {
 public:
  explicit PartialFile(const fs::path& target)
      : path_(target.parent_path() /
              (".warpsight-" + std::to_string(std::random_device()()) + ".part")) {
    std::FILE* file = std::fopen(path_.string().c_str(), "wbx");
    if (file == nullptr) throw Error(last_error());
    std::fclose(file);
  }
  PartialFile(const PartialFile&) = delete;
  PartialFile& operator=(const PartialFile&) = delete;
  ~PartialFile() {
    std::error_code renamed;
    fs::remove(path_, renamed);
  }

  const fs::path& path() const { return path_; }

 private:
  fs::path path_;
};

void replace(const fs::path& path, const std::function<void(const fs::path&)>& write) {
  const fs::path target = behind_links(path);
  const fs::file_status old = fs::status(target);
  if (fs::exists(old) && !fs::is_regular_file(old)) throw Error("it is not a regular file");
  if (fs::exists(old) && (old.permissions() & fs::perms::owner_write) == fs::perms::none)
    throw Error("it is read-only");
  const PartialFile draft(target);
  std::error_code unsupported;
  if (fs::exists(old)) fs::permissions(draft.path(), old.permissions(), unsupported);
  write(draft.path());
  if (!flush_to_disk(draft.path())) throw Error(last_error());
  fs::rename(draft.path(), target);
  flush_to_disk(target.parent_path());
}

}  // namespace

fs::path behind_links(const fs::path& path) {
  constexpr int kMostLinks = 40;
  fs::path target = fs::weakly_canonical(fs::absolute(path));
  for (int links = 0; fs::is_symlink(target); ++links) {
    if (links == kMostLinks) throw Error("it is a loop of links");
    target = fs::weakly_canonical(target.parent_path() / fs::read_symlink(target));
  }
  return target;
}

void replace_file(const fs::path& path, const std::function<void(const fs::path&)>& write) {
  try {
    replace(path, write);
  } catch (const Error& error) {
    throw Error(path.string() + ": cannot write it: " + error.what());
  } catch (const fs::filesystem_error& error) {
    throw Error(path.string() + ": cannot write it: " + error.code().message());
  }
}

void check_can_replace(const fs::path& path, const std::function<void()>& check) {
  struct WouldSucceed {};
  try {
    replace_file(path, [&check](const fs::path& /*draft*/) {
      if (check) check();
      throw WouldSucceed();
    });
  } catch (const WouldSucceed&) {
    return;
  }
}

}  // namespace warpsight
