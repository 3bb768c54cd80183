#include <fcntl.h>

#include "collector/record/linux/spool.h"
#include "storage/model/error.h"

namespace warpsight::collector {

Spool::Contents Spool::contents() {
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

  Contents contents;
  for (const auto& [path, unsaved] : files) {
    const Descriptor file = Descriptor::open(path, O_RDONLY);
    const std::size_t size = std::min(file.size(), unsaved.from);
    const std::shared_ptr<char> mapped = map_file(file, size, false);
    if (!mapped && (size > 0 || (!file && errno != ENOENT && unsaved.from > 0)))
      throw Error("cannot read " + path.filename().string() + ": " + last_error());
    contents.owners.push_back(mapped);
    contents.streams.emplace_back(mapped.get(), size);
    if (unsaved.bytes.empty() || size != unsaved.from) continue;
    const auto whole = std::make_shared<std::string>(contents.streams.back());
    contents.owners.back() = whole;
    contents.streams.back() = whole->append(unsaved.bytes);
  }
  return contents;
}

}  // namespace warpsight::collector
