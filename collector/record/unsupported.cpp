// Stands in for the folder linux/ where that cannot be built.

#include "collector/record/doctor.h"
#include "collector/record/read_recording.h"
#include "collector/record/recorder.h"

namespace warpsight::collector {
namespace {

[[noreturn]] void refuse() {
  throw Error(
      "this build of Warpsight cannot record. Recording needs Linux, and the CUPTI and NVTX "
      "headers at build time, which scripts/setup gets");
}

}  // namespace

Recording record(const Program& /*program*/, const Capture& /*capture*/,
                 const std::string& /*label*/, const std::filesystem::path& /*output*/,
                 const Watcher& /*watcher*/, const Facts& /*facts*/) {
  refuse();
}
Ending run_unrecorded(const Program& /*program*/, const Watcher& /*watcher*/) {
  refuse();
}
std::vector<Run> read_recording(const std::filesystem::path& /*spool*/, Progress& /*progress*/) {
  refuse();
}
std::vector<SpilledRun> read_recording(const std::filesystem::path& /*spool*/,
                                       const spool::Part& /*part*/, Scratch& /*scratch*/,
                                       Progress& /*progress*/) {
  refuse();
}
std::int64_t count_events(const std::filesystem::path& /*spool*/) {
  refuse();
}
bool is_in_use(const std::filesystem::path& /*spool*/) {
  refuse();
}
void discard_recording(const std::filesystem::path& /*spool*/) {
  refuse();
}
std::vector<Check> examine(const Examined& /*examined*/, Progress& /*progress*/) {
  refuse();
}
std::vector<Check> self_test(const Examined& /*examined*/, Progress& /*progress*/) {
  refuse();
}

}  // namespace warpsight::collector
