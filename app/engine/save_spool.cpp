#include "app/engine/save_spool.h"

#include <fmt/core.h>

#include "app/engine/record.h"
#include "app/engine/save.h"
#include "storage/document/spilled_document.h"
#include "storage/model/secrets.h"

namespace warpsight {
namespace {

namespace fs = std::filesystem;

SavedSpool read_and_save(const fs::path& spool, const fs::path& output, const spool::Part& part,
                         Progress& progress) {
  check_can_save(output);
  // Not in TMPDIR, which is often small or is itself memory.
  SavedSpool saved{
      std::make_unique<Scratch>(fs::weakly_canonical(fs::absolute(output)).parent_path())};
  saved.runs = collector::read_recording(spool, part, *saved.scratch, progress);
  // An older version may have written the spool.
  for (SpilledRun& spilled : saved.runs) mask_secrets(spilled);
  progress.begin("Saving " + output.filename().string());
  replace_document(output, progress,
                   [&](const fs::path& draft) { db::write_document(saved.runs, draft, progress); });
  return saved;
}

}  // namespace

std::int64_t SavedSpool::event_count() const {
  std::int64_t events = 0;
  for (const SpilledRun& run : runs) events += std::ssize(run.timeline);
  return events;
}

SavedSpool save_spool(const fs::path& spool, const fs::path& output, const spool::Part& part,
                      Progress& progress) {
  const auto kept = [&spool](std::string_view cause) {
    return Error(fmt::format("{}\nThe recording is kept. {}", cause, how_to_recover(spool)));
  };
  try {
    const bool is_last_save = part.is_whole() && !collector::is_in_use(spool);
    SavedSpool saved = read_and_save(spool, output, part, progress);
    if (is_last_save) collector::discard_recording(spool);
    return saved;
  } catch (const spool::NothingRecorded&) {
    throw;
  } catch (const Cancelled&) {
    throw;
  } catch (const std::bad_alloc&) {
    throw kept(output.string() + ": there is not enough memory to write it");
  } catch (const std::exception& error) {
    throw kept(error.what());
  }
}

}  // namespace warpsight
