#include "storage/sqlite/seal.h"

#include <fstream>
#include <string>

#include "base/error.h"
#include "storage/sqlite/side_files.h"

namespace warpsight::sqlite {
namespace {

constexpr std::string_view kSeal = "Seal";
// The count, and its copy that vouches for the header's number of pages.
constexpr std::size_t kChangeCountAt = 24;
constexpr std::size_t kChangeCountCopyAt = 92;
// With a write-ahead log, SQLite stops counting.
constexpr std::size_t kJournalKindAt = 18;

}  // namespace

void seal(const std::filesystem::path& file) {
  std::fstream bytes(file, std::ios::in | std::ios::out | std::ios::binary);
  for (const std::size_t at : {kChangeCountAt, kChangeCountCopyAt})
    bytes.seekp(static_cast<std::streamoff>(at)) << kSeal;
  bytes.close();
  if (!bytes) throw Error(last_error());
}

bool is_sealed(const std::filesystem::path& file) {
  if (std::error_code unknown; !std::filesystem::is_regular_file(file, unknown)) return false;
  std::string header(100, '\0');
  std::ifstream(file, std::ios::binary).read(header.data(), std::ssize(header));
  return header.substr(kChangeCountAt, kSeal.size()) == kSeal && header[kJournalKindAt] == 1 &&
         !needs_recovery(file);
}

}  // namespace warpsight::sqlite
