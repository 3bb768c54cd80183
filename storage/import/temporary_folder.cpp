#include "storage/import/temporary_folder.h"

#include <random>
#include <string>

#include "storage/model/error.h"

namespace warpsight {

namespace fs = std::filesystem;

TemporaryFolder::TemporaryFolder() {
  std::random_device random;
  try {
    do {
      path_ = fs::temp_directory_path() / ("warpsight-" + std::to_string(random()));
    } while (!fs::create_directory(path_));
    fs::permissions(path_, fs::perms::owner_all);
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
