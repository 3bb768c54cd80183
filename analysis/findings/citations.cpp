#include "analysis/findings/citations.h"

#include "analysis/host/host_gap.h"
#include "analysis/names/short_name.h"
#include "analysis/python/culprit.h"

namespace warpsight {
namespace {

std::vector<CitedGap> first_gaps(std::vector<CitedGap> gaps, std::size_t count) {
  gaps.resize(std::min(gaps.size(), count));
  return gaps;
}

}  // namespace

Citations citations_of(const Overview& overview) {
  Citations all{step_flops(overview), largest_gaps_in_focus(overview, Citations::kMostGaps)};
  for (std::size_t finding = 0; finding < overview.findings.size(); ++finding)
    all.findings.push_back({events_of_finding(overview, finding)});
  for (std::size_t gpu = 0; gpu < overview.gpus.size(); ++gpu)
    all.gpus.push_back({largest_gaps(overview, gpu, Citations::kMostGaps)});
  return all;
}

std::vector<CitedGap> cite(const Timeline& timeline, const std::vector<Gap>& gaps) {
  std::vector<CitedGap> cited;
  const PythonIndex python(timeline);
  for (const Gap& gap : gaps) {
    const EventId behind = host_work_behind(timeline, gap);
    std::string work = behind == kNoEvent ? "" : event_label(timeline, behind);
    if (gap.cause == GapCause::HostWork && !timeline.samples.empty()) {
      PythonProfile profile(python);
      profile.add(*gap.thread, gap.span);
      if (const std::optional<SourceLine> line = culprit_of(profile).where())
        work = short_text(*line);
    }
    cited.push_back({gap.cause, gap.span, std::move(work), small_part_of(timeline, gap, behind),
                     gap.next == kNoEvent ? "" : event_label(timeline, gap.next)});
  }
  return cited;
}

std::optional<StepFlops> step_flops(const Overview& overview) {
  return overview.citations ? overview.citations->flops
                            : step_flops(overview.run(), overview.steps);
}

std::vector<CitedEvent> events_of_finding(const Overview& overview, std::size_t finding) {
  if (overview.citations) return overview.citations->findings[finding].events;
  std::vector<CitedEvent> cited;
  for (const EventId event : overview.findings[finding].events) {
    const Timeline& timeline = *overview.run().timeline;
    cited.push_back({std::string(timeline.name(event)), timeline.interval(event)});
  }
  return cited;
}

std::vector<CitedGap> largest_gaps_in_focus(const Overview& overview, std::size_t count) {
  if (overview.citations) return first_gaps(overview.citations->largest_gaps_in_focus, count);
  if (overview.gpus.empty() || !overview.run().timeline) return {};
  return cite(*overview.run().timeline,
              overview.gpus[overview.busiest_gpu].gaps.largest(count, overview.focus.windows));
}

std::vector<CitedGap> largest_gaps(const Overview& overview, std::size_t gpu, std::size_t count) {
  if (overview.citations) return first_gaps(overview.citations->gpus[gpu].largest_gaps, count);
  if (!overview.run().timeline) return {};
  const GpuOverview& own = overview.gpus[gpu];
  return cite(*overview.run().timeline, own.gaps.largest(count, {own.span}));
}

}  // namespace warpsight
