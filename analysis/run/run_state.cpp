#include "analysis/run/run_state.h"

#include "analysis/host/host_activity.h"
#include "analysis/run/digest.h"
#include "base/statistics.h"
#include "storage/model/replay.h"
#include "storage/model/run_facts.h"

namespace warpsight {
namespace {

// By the recorder at the end of its window, or by SIGINT or SIGTERM, as a shell reports those.
bool was_stopped(const Run& run) {
  const std::optional<std::string> status = find_member(run.metadata, kExitStatusKey);
  return status == "130" || status == "143" || find_member(run.metadata, kStoppedKey);
}

}  // namespace

std::string failure_of(const Run& run) {
  const std::string status = find_member(run.metadata, kExitStatusKey).value_or("0");
  return status == "0" || was_stopped(run) ? "" : "exited with status " + status;
}

bool is_fixed_window(const Run& run) {
  return find_member(run.metadata, kWindowKey) || was_stopped(run);
}

bool is_cut_database(const Run& run) {
  return run.format.ends_with("-sqlite") && run.diagnostics.count(DiagnosticCode::Truncated) > 0;
}

bool is_graph_capture(const AnalysedRun& run) {
  if (run.run->digest) return run.run->digest->is_graph_capture;
  return run.host && run.host->captured_launches > run.totals.of(Kind::Kernel).count;
}

double lost_kernel_share(const AnalysedRun& run) {
  const std::int64_t lost = run.run->diagnostics.count(DiagnosticCode::LaunchWithoutKernel);
  return share_of(lost, lost + run.totals.of(Kind::Kernel).count.value_or(0));
}

std::uint64_t checksum_of_times(const Timeline& timeline) {
  std::uint64_t sum = 0;
  for (const EventId event : timeline.all_events()) {
    if (is_replayed(timeline, event)) continue;  // A saved copy has these already.
    sum += (static_cast<std::uint64_t>(timeline.start(event)) * 0x9E3779B97F4A7C15 | 1) *
           (static_cast<std::uint64_t>(timeline.duration(event)) + 1);
  }
  return sum;
}

bool are_one_recording(const Run& a, const Run& b) {
  const auto has_events = [](const Run& run) {
    return run.digest ? run.digest->totals.events > 0 : run.timeline && run.timeline->size() > 0;
  };
  const auto checksum = [](const Run& run) {
    return run.digest ? run.digest->checksum : checksum_of_times(*run.timeline);
  };
  return a.rank == b.rank && has_events(a) && has_events(b) && origin_of(a) == origin_of(b) &&
         wall_of(a) == wall_of(b) && checksum(a) == checksum(b);
}

}  // namespace warpsight
