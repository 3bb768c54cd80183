#include <algorithm>

#include "collector/read/read_spool.h"
#include "collector/record/linux/spool.h"
#include "collector/record/recorder.h"
#include "storage/model/run_facts.h"
#include "storage/model/text.h"

namespace warpsight::collector {
namespace {

bool has_driver() {
  std::error_code unknown;
  // The second is how Windows lends its GPU to Linux.
  return fs::exists("/proc/driver/nvidia/version", unknown) || fs::exists("/dev/dxg", unknown);
}

// Says why a run has no GPU work, unless the library has.
void explain_missing_cuda(Run& run) {
  const auto fact = [&run](std::string_view key) { return find_member(run.metadata, key); };
  const bool is_explained = std::ranges::any_of(run.diagnostics.all(), [](const Diagnostic& each) {
    return each.message.starts_with("GPU activity is not recorded");
  });
  if (is_explained || fact("cupti_version") || !contains(fact("capture").value_or(""), "cuda"))
    return;
  run.diagnostics.add(Trouble::Note,
                      has_driver() ? "The program did not use CUDA, so there is only host activity"
                                   : "There is no NVIDIA driver, so there is only host activity");
}

}  // namespace

std::vector<Run> read_recording(const fs::path& spool, Progress& progress) {
  try {
    Spool opened(spool);
    const bool is_running = opened.is_in_use();
    Spool::Contents contents = opened.contents();
    OwnStream last_words;
    if (opened.control() != nullptr) {
      opened.write_last_words(last_words);
      contents.streams.push_back(last_words.unsaved());
    }
    std::vector<Run> runs = spool::read_streams(contents.streams, progress);
    for (Run& run : runs) {
      explain_missing_cuda(run);
      if (find_member(run.metadata, kExitStatusKey)) continue;
      run.diagnostics.add(Trouble::Note,
                          is_running ? "The program was still running when this was written"
                                     : "The recorder was killed, so the exit status is not known");
    }
    return runs;
  } catch (const Error& error) {
    throw Error(spool.string() + ": " + error.what());
  } catch (const fs::filesystem_error& error) {
    throw Error(spool.string() + ": cannot read it: " + error.code().message());
  }
}

std::int64_t count_events(const fs::path& spool) {
  const Spool::Contents contents = Spool(spool).contents();
  std::int64_t count = 0;
  for (const std::string_view stream : contents.streams) count += spool::count_events(stream);
  return count;
}

}  // namespace warpsight::collector
