#include "analysis/steps/pauses.h"

#include <algorithm>

#include "analysis/host/host_gap.h"
#include "base/statistics.h"

namespace warpsight {

// Before a step that decodes, requests are under way, so the usual pause there is the scheduler's.
// A much longer one is the engine's own only if the trace shows it at work.
void mark_waits_for_requests(const Timeline& timeline, Steps& steps) {
  if (!steps.is_serving) return;
  std::vector<Nanos> scheduling;
  for (std::size_t i = 1; i < steps.all.size(); ++i) {
    if (steps.all[i].load.decodes()) scheduling.push_back(steps.all[i - 1].pause);
  }
  const Nanos usual = median_of(std::move(scheduling));
  for (std::size_t i = 1; i < steps.all.size(); ++i) {
    Step& before = steps.all[i - 1];
    if (before.pause / 5 <= usual) continue;
    const EventId work = host_work_during(timeline, *steps.thread,
                                          {before.window.end, before.window.end + before.pause});
    const bool is_at_work = work != kNoEvent && timeline.duration(work) / 2 < before.pause;
    if (!steps.all[i].load.decodes() || !is_at_work) before.waiting = before.pause - usual;
  }
}

}  // namespace warpsight
