#include "base/replace_file.h"

#include <cerrno>
#include <cstdio>
#include <random>
#include <string>

#include "base/error.h"

#ifndef _WIN32
#include <fcntl.h>
#include <unistd.h>
#endif

namespace warpsight {
namespace {

namespace fs = std::filesystem;

// Without this, a power cut can leave the new name on a file with no contents.
bool flush_to_disk([[maybe_unused]] const fs::path& path) {
#ifdef _WIN32
  return true;
#else
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return false;
  const bool flushed = fsync(file) == 0 || errno == EINVAL;  // Some file systems cannot.
  return close(file) == 0 && flushed;
#endif
}

Error last_error() {
  return Error(std::generic_category().message(errno));
}

class Draft {
 public:
  explicit Draft(const fs::path& target)
      : path_(target.parent_path() /
              (".warpsight-" + std::to_string(std::random_device()()) + ".part")) {
    std::FILE* file = std::fopen(path_.string().c_str(), "wbx");
    if (file == nullptr) throw last_error();
    std::fclose(file);
  }
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft() {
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
  const Draft draft(target);
  std::error_code unsupported;
  if (fs::exists(old)) fs::permissions(draft.path(), old.permissions(), unsupported);
  write(draft.path());
  if (!flush_to_disk(draft.path())) throw last_error();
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
  struct Works {};
  try {
    replace_file(path, [&check](const fs::path& /*draft*/) {
      if (check) check();
      throw Works();
    });
  } catch (const Works&) {
    return;
  }
}

}  // namespace warpsight
