#include <fmt/core.h>

#include "analysis/findings/code_finder.h"
#include "analysis/findings/sources.h"
#include "analysis/host/host_gap.h"
#include "base/units.h"

namespace warpsight {
namespace {

Finding outside_ops(const Overview& overview, const Occurrences& cases, ThreadId thread,
                    const Stretches& gaps) {
  const Timeline& timeline = *overview.run().timeline;
  const Interval longest = cases.largest().where;
  Finding finding = finding_of(
      FindingCode::HostWork, cases, overview.focus,
      fmt::format("No op runs for {}, in {}. The longest, {}, is {}.",
                  format_duration(cases.total()), format_count(cases.count(), "gap"),
                  format_duration(longest.length()), whereabouts(timeline, thread, longest)));
  finding.title = "The host spends time outside ops";
  Nanos in_long_gaps = 0;
  gaps([&in_long_gaps](ThreadId, Interval span) {
    if (span.length() >= kLongestDispatch) in_long_gaps += span.length();
  });
  finding.advice =
      in_long_gaps < cases.total() / 4
          ? kAdviceOnSmallOps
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
  return overview.focus.steps > 0 || overview.analysed->totals.of(Kind::Op).count > 0 ||
         !overview.run().timeline->samples.empty();
}

std::vector<Finding> host_findings(const Overview& overview, const HostLayers& layers,
                                   const CodeFinder& code) {
  const Timeline& timeline = *overview.run().timeline;
  const auto stretches_in = [&](HostPart wanted) -> Stretches {
    return [&, wanted](const StretchVisitor& visit) {
      for (const Interval window : overview.focus.windows) {
        layers.visit(window, [&](HostPart part, Interval span, EventId) {
          if (part == wanted) visit(layers.thread(), span);
        });
      }
    };
  };
  std::vector<Finding> findings;
  const auto add = [&](FindingCode kind, HostPart part, std::string_view what,
                       decltype(largest_of)* largest = largest_of) -> Finding* {
    const Occurrences& cases = overview.host->of(part);
    if (cases.count() == 0) return nullptr;
    return &findings.emplace_back(finding_of(
        kind, cases, overview.focus,
        fmt::format("{} {}. {}", what, format_duration(cases.total()), largest(timeline, cases))));
  };
  if (Finding* loading =
          add(FindingCode::DataLoading, HostPart::DataLoading, "Getting batches takes")) {
    loading->title = "The program waits for data";
    code.explain(*loading, stretches_in(HostPart::DataLoading));
  }
  if (Finding* compiling =
          add(overview.focus.steps > 1 ? FindingCode::Recompilation : FindingCode::WarmUp,
              HostPart::Compilation, "Set-up, compiling and loading code take")) {
    add_reasons_to_compile(*compiling, timeline, overview.focus);
    code.explain(*compiling, stretches_in(HostPart::Compilation));
  }
  if (Finding* collecting = add(FindingCode::GarbageCollection, HostPart::GarbageCollection,
                                "Collecting garbage takes", longest_collection))
    code.explain(*collecting, stretches_in(HostPart::GarbageCollection));
  add(FindingCode::ProfilerOverhead, HostPart::Profiler, "The profiler's own records take");
  add(FindingCode::ExposedCommunication, HostPart::Communication,
      "Communication that no op overlaps takes");
  if (const Occurrences& cases = overview.host->of(HostPart::OutsideOps);
      cases.count() > 0 && shows_host_work(overview)) {
    const Stretches gaps = stretches_in(HostPart::OutsideOps);
    findings.push_back(outside_ops(overview, cases, layers.thread(), gaps));
    code.explain_time_outside_ops(findings.back(), gaps, stretches_in(HostPart::InOps));
  }
  return findings;
}

}  // namespace warpsight
