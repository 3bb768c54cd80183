#include "base/temporary_folder.h"

#include <cerrno>
#include <random>
#include <string>

#include <sys/stat.h>

#include "base/error.h"

namespace warpsight {
namespace {

namespace fs = std::filesystem;

// False if the name is taken. A folder made private only later could gain another user's file
// first.
bool create_private_folder(const fs::path& path) {
  if (mkdir(path.c_str(), S_IRWXU) == 0) return true;
  if (errno == EEXIST) return false;
  throw fs::filesystem_error("mkdir", std::error_code(errno, std::generic_category()));
}

}  // namespace

TemporaryFolder::TemporaryFolder() {
  std::random_device random;
  try {
    do {
      path_ = fs::temp_directory_path() / ("warpsight-" + std::to_string(random()));
    } while (!create_private_folder(path_));
  } catch (const fs::filesystem_error& error) {
    throw Error("cannot make a temporary folder (" + error.code().message() +
                "); set TMPDIR to a writable place");
  }
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace warpsight
