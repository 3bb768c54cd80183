#include "app/engine/browsed_file.h"

#include "app/engine/saved_file.h"
#include "base/text.h"
#include "storage/document/document.h"
#include "storage/document/sketch_reader.h"
#include "storage/model/secrets.h"

namespace warpsight {

std::shared_ptr<BrowsedFile> BrowsedFile::open(const std::string& input, Progress& progress) {
  try {
    if (!stands_alone(input)) return nullptr;
    std::shared_ptr<BrowsedFile> file(new BrowsedFile(input, progress));
    return file->runs_.empty() ? nullptr : file;
  } catch (const Error&) {
    return nullptr;
  } catch (const std::filesystem::filesystem_error&) {
    return nullptr;
  }
}

BrowsedFile::BrowsedFile(std::string input, Progress& progress)
    : input_(std::move(input)),
      stamp_(stamp()),
      outline_(db::read_outline(input_, progress, false)) {
  for (std::size_t index = 0; index < outline_.runs.size(); ++index) {
    Run& run = outline_.runs[index];
    mask_secrets(run);
    const std::int64_t events = outline_.ids[index].events.count;
    if (events == 0) continue;
    const Run about{.label = run.label, .diagnostics = run.diagnostics};
    runs_.push_back({index, std::make_shared<const Run>(about), run.timeline->wall, events});
  }
}

std::int64_t BrowsedFile::events() const {
  std::int64_t events = 0;
  for (const Entry& run : runs_) events += run.events;
  return events;
}

Sketch BrowsedFile::sketch(const Entry& run, Interval view, const Progress& progress,
                           std::size_t most_events) {
  const std::scoped_lock lock(mutex_);
  Sketch sketch;
  std::string damage;
  try {
    sketch = db::read_sketch(outline_, run.index, view, most_events, progress);
  } catch (const Error& error) {
    damage = db::as_damaged(error);
  }
  require_unchanged();
  if (!damage.empty()) throw Error(valid_utf8(input_) + ": " + damage);
  return sketch;
}

void BrowsedFile::require_unchanged() const {
  if (stamp() != stamp_)
    throw Error(valid_utf8(input_) + ": it has changed since it was opened; open it again");
}

BrowsedFile::Stamp BrowsedFile::stamp() const {
  std::error_code gone;
  return {std::filesystem::file_size(input_, gone), std::filesystem::last_write_time(input_, gone)};
}

}  // namespace warpsight
