#include <fmt/core.h>

#include "analysis/findings/sources.h"
#include "analysis/host/host_gap.h"
#include "base/units.h"

namespace warpsight {
namespace {

// Python takes some microseconds to get from one op to the next. A longer gap is other work.
constexpr Nanos kLongestDispatch = 500'000;

Finding outside_ops(const Overview& overview, const Occurrences& cases, ThreadId thread) {
  const Timeline& timeline = *overview.run().timeline;
  const Interval longest = cases.largest().where;
  Finding finding = finding_of(
      FindingCode::HostWork, cases, overview.focus,
      fmt::format("No op runs for {}, in {}. The longest, {}, is {}.",
                  format_duration(cases.total()), format_count(cases.count(), "gap"),
                  format_duration(longest.length()), whereabouts(timeline, thread, longest)));
  finding.title = "The host spends time outside ops";
  finding.advice =
      longest.length() < kLongestDispatch
          ? "That is the cost of calling many small ops. Use fewer and larger ones, or "
            "torch.compile."
          : "That is Python code, I/O, or a wait. If the trace does not show which, put a range "
            "around the suspects or profile with Python stacks.";
  // A gap has no event of its own, so each is shown by what it lies in, or beside.
  for (const Occurrence& one : cases.largest_few()) {
    const std::optional<HostGap> gap =
        host_gap_at(timeline, thread, one.where.begin + one.time / 2);
    if (!gap) continue;
    const EventId beside = gap->after != kNoEvent ? gap->after : gap->before;
    const EventId event = gap->around != kNoEvent ? gap->around : beside;
    if (event != kNoEvent) finding.events.push_back(event);
  }
  return finding;
}

}  // namespace

bool shows_host_work(const Overview& overview) {
  return overview.focus.steps > 0 || overview.analysed->totals.of(Kind::Op).count > 0;
}

std::vector<Finding> host_findings(const Overview& overview, ThreadId thread) {
  const Timeline& timeline = *overview.run().timeline;
  std::vector<Finding> findings;
  const auto add = [&](FindingCode code, HostPart part, std::string_view what,
                       std::string_view title = {}) {
    const Occurrences& cases = overview.host->of(part);
    if (cases.count() == 0) return;
    findings.push_back(finding_of(code, cases, overview.focus,
                                  fmt::format("{} {}. {}", what, format_duration(cases.total()),
                                              largest_of(timeline, cases))));
    if (!title.empty()) findings.back().title = title;
  };
  add(FindingCode::DataLoading, HostPart::DataLoading, "Getting batches takes",
      "The program waits for data");
  add(overview.focus.steps > 1 ? FindingCode::Recompilation : FindingCode::WarmUp,
      HostPart::Compilation, "Set-up, compiling and loading code take");
  add(FindingCode::ProfilerOverhead, HostPart::Profiler, "The profiler's own records take");
  add(FindingCode::ExposedCommunication, HostPart::Communication,
      "Communication that no op overlaps takes");
  if (const Occurrences& cases = overview.host->of(HostPart::OutsideOps);
      cases.count() > 0 && shows_host_work(overview))
    findings.push_back(outside_ops(overview, cases, thread));
  return findings;
}

}  // namespace warpsight
