#include <cmath>
#include <map>

#include <fmt/core.h>

#include "analysis/findings/code_finder.h"
#include "analysis/findings/sources.h"
#include "analysis/host/host_gap.h"
#include "analysis/index/arguments.h"
#include "analysis/index/walks.h"
#include "analysis/kernels/occupancy.h"
#include "analysis/names/activities.h"
#include "analysis/names/short_name.h"
#include "analysis/names/traits.h"
#include "base/units.h"
#include "storage/model/replay.h"

namespace warpsight {
namespace {

// "cudaMemcpyAsync under aten::item"
std::string with_caller(const Timeline& timeline, EventId event) {
  const std::string label = event_label(timeline, event);
  EventId op = kNoEvent;
  for (EventId up = timeline.parent(event); up != kNoEvent; up = timeline.parent(up)) {
    if (has_trait(timeline.name(up), Trait::AtenOp)) op = up;
  }
  return op == kNoEvent ? label : label + " under " + event_label(timeline, op);
}

std::string advice_on_op_on_host(const std::string& op) {
  const std::string_view cure =
      contains(op, "cudnn_attention")
          ? "cuDNN builds a plan for each new shape. Keep the lengths fixed, as a static cache "
            "does, or call torch.backends.cuda.enable_cudnn_sdp(False)."
      : contains(op, "cudnn")
          ? "cuDNN builds a plan for each new shape, so keep the shapes to a few."
          : "If it works on CPU tensors, do that work on the GPU or ahead of time.";
  return fmt::format("Most of that time is inside {}, so quicker Python would not help. {}", op,
                     cure);
}

class GpuFindings {
 public:
  GpuFindings(const Timeline& timeline, const Focus& focus, const GpuWork& work,
              const GpuAccount& account, const CodeFinder& code)
      : timeline_(timeline),
        focus_(focus),
        work_(work),
        account_(account),
        code_(code),
        is_collective_(collective_symbols(timeline)) {}

  std::vector<Finding> take() && { return std::move(findings_); }

  // Host activity costs only the time in which the GPU has nothing to do.
  void add_host_activities() {
    const auto add_if_any = [this](FindingCode code, GapCause cause, std::string_view doing) {
      const Occurrences& cases = account_.idle_for(cause);
      if (cases.count() == 0) return;
      const bool collects = cause == GapCause::GarbageCollection;
      Finding& finding =
          add(code, cases,
              fmt::format("The GPU is idle for {}, in {}, while {}. {}",
                          format_duration(cases.total()), format_count(cases.count(), "gap"), doing,
                          (collects ? longest_collection : largest_of)(timeline_, cases)));
      if (cause == GapCause::Recompilation) add_reasons_to_compile(finding, timeline_, focus_);
      if (cause != GapCause::Profiler) explain_by_code(finding, cause);
    };
    add_if_any(FindingCode::DataLoading, GapCause::DataLoading, "the host waits for a batch");
    add_if_any(FindingCode::WarmUp, GapCause::WarmUp, "the host sets up, loads and compiles");
    add_if_any(FindingCode::Recompilation, GapCause::Recompilation,
               "the host compiles or loads code");
    add_if_any(FindingCode::Allocator, GapCause::Allocator, "the driver allocates or frees memory");
    add_if_any(FindingCode::GarbageCollection, GapCause::GarbageCollection,
               "Python collects garbage");
    add_if_any(FindingCode::ProfilerOverhead, GapCause::Profiler, "the profiler does its own work");
  }

  void add_stalls() {
    const Occurrences& cases = account_.idle_for(GapCause::Synchronising);
    if (cases.count() == 0) return;
    Finding& finding = add(
        FindingCode::SyncStall, cases,
        fmt::format("The GPU is idle for {} between the return of {} and the next launch. The "
                    "longest stall, {}, follows {}.",
                    format_duration(cases.total()), format_count(cases.count(), "blocking call"),
                    format_duration(cases.largest().time),
                    with_caller(timeline_, cases.largest().event)));
    code_.explain_calls(finding, [this](const auto& visit) {
      visit_gaps([&visit](const Gap& gap) {
        if (gap.cause == GapCause::Synchronising) visit(gap.culprit, gap.explained);
      });
    });
  }

  void add_waits_elsewhere() {
    const Occurrences& cases = account_.idle_for(GapCause::OtherWork);
    if (cases.count() == 0) return;
    Finding& finding = add(
        FindingCode::SyncStall, cases,
        fmt::format("The GPU is idle for {} while the host is in a synchronising call, so that "
                    "call waits for another GPU, another thread, or work that the trace lacks. {}",
                    format_duration(cases.total()), largest_of(timeline_, cases)));
    finding.title = "The host waits for other work while the GPU is idle";
    const EventId wait = cases.largest().event;
    finding.advice = wait != kNoEvent && has_trait(timeline_.name(wait), Trait::WaitsForXla)
                         ? kAdviceOnXlaWaits
                         : "If GPUs take turns, balance them, or split the batch so that they "
                           "overlap. With one GPU, "
                           "record again: kernels are missing.";
  }

  void add_launching() {
    const Occurrences& cases = account_.idle_for(GapCause::Launching);
    if (cases.count() == 0) return;
    const Nanos harmless = account_.harmless_waits;
    const Nanos waits = cases.total() - harmless;
    std::string evidence = fmt::format(
        "The GPU waits {} for the next launch, in {} of {} on average, while a kernel or copy runs "
        "for {} on average.",
        format_duration(waits), format_count(cases.count(), "gap"),
        format_duration(waits / cases.count()), format_duration(mean_duration()));
    if (harmless > waits / 20) {
      evidence += fmt::format(
          " Work also starts {} late in all, but the GPU catches up and would only have waited "
          "longer.",
          format_duration(harmless));
    }
    Finding& finding = add(FindingCode::LaunchBound, cases, std::move(evidence));
    if (launches_only_graphs()) {
      finding.advice =
          "The launches are graphs already, so put more work in each, or do less on the host "
          "between them. Profiling slows launches, so confirm with a plain timing.";
    }
    explain_by_code(finding, GapCause::Launching);
  }

  void add_host_work() {
    const Occurrences& cases = account_.idle_for(GapCause::HostWork);
    if (cases.count() == 0) return;
    Gap longest;
    work_.gaps.visit(cases.largest().where, [&longest](const Gap& gap) { longest = gap; });
    const std::string when = longest.next == kNoEvent          ? " follows the last GPU work, and"
                             : longest.next == work_.events[0] ? " precedes the first GPU work, and"
                                                               : "";
    Finding& finding =
        add(FindingCode::HostWork, cases,
            fmt::format("The GPU waits {} for the host, in {} over 1 ms. The longest, {},{} is {}.",
                        format_duration(cases.total()), format_count(cases.count(), "gap"),
                        format_duration(cases.largest().time), when,
                        whereabouts(timeline_, *longest.thread, longest.span)));
    const EventId behind = host_work_during(timeline_, *longest.thread, longest.span);
    if (behind != kNoEvent) finding.events.insert(finding.events.begin(), behind);
    explain_by_code(finding, GapCause::HostWork);
    if (const std::optional<std::string> op = op_behind_host_work(cases.total()))
      finding.advice = advice_on_op_on_host(*op);
  }

  // A few long waits and many short ones are both the GPU's own, but call for different cures.
  void add_queued() {
    const Occurrences& all = account_.idle_for(GapCause::Queued);
    const Occurrences& lengthy = account_.long_waits;
    if (all.count() == 0) return;
    if (lengthy.total() >= all.total() / 2 && lengthy.count() > 0) {
      add(FindingCode::Queued, lengthy,
          fmt::format(
              "The GPU is idle for {} although its next work has been launched, {} of it in "
              "{} over {}. The longest, {}, precedes {}.",
              format_duration(all.total()), format_duration(lengthy.total()),
              format_count(lengthy.count(), "wait"), format_duration(kLongWait),
              format_duration(lengthy.largest().time),
              event_label(timeline_, lengthy.largest().event)))
          .at_stake = all.total();
      return;
    }
    Finding& finding = add(
        FindingCode::Queued, all,
        fmt::format("The GPU takes {} to go from one launched kernel to the next, in {} of {} on "
                    "average, while a kernel or copy runs for {} on average.",
                    format_duration(all.total()), format_count(all.count(), "gap"),
                    format_duration(all.total() / all.count()), format_duration(mean_duration())));
    finding.title = "Gaps between small kernels add up";
    finding.advice = "A faster host would not help. Fuse kernels, or give each more work.";
  }

  void add_copies_and_collectives() {
    const BySymbol<bool> is_pageable(timeline_, is_pageable_copy);
    Occurrences pageable;
    Occurrences exposed;
    for (const EventId event : work_.events) {
      const bool is_copy = is_pageable[event];
      const Interval span = timeline_.interval(event);
      if ((!is_copy && !is_collective_[event]) || focus_.time_in(span) == 0) continue;
      is_copy ? pageable.add({focus_.time_in(span), event, span})
              : exposed.add({work_.layers.split(span).exposed_communication, event, span});
    }
    if (pageable.count() > 0) add_pageable(pageable, is_pageable);
    if (exposed.count() == 0) return;
    // Collectives can overlap each other, so their sum would be too much.
    const Nanos time = account_.split.exposed_communication;
    Nanos all = 0;
    for (const Interval window : focus_.windows) all += work_.layers.communication_in(window);
    add(FindingCode::ExposedCommunication, exposed,
        fmt::format("Communication takes {}, and compute hides {} of it. {}", format_duration(all),
                    all == time ? "none" : format_duration(all - time),
                    largest_of(timeline_, exposed)))
        .at_stake = time;
  }

  void add_low_occupancy(const Run& run) {
    const GpuLimits limits = gpu_limits(run, work_.process);
    ByArgumentSet<double> shares(timeline_);
    const auto share_of_sms = [&](EventId kernel) {
      return shares.of(kernel, [&](EventId first) {
        return std::min(1.0, grid_per_sm(limits, launch_shape(timeline_, first)).value_or(1));
      });
    };
    Occurrences cases;
    Nanos busy_until = 0;
    for (std::size_t i = 0; i < work_.events.size(); ++i) {
      const EventId event = work_.events[i];
      const Interval span = timeline_.interval(event);
      // Work on other streams may fill the rest of the device.
      const bool alone =
          span.begin >= busy_until &&
          (i + 1 == work_.events.size() || timeline_.start(work_.events[i + 1]) >= span.end);
      busy_until = std::max(busy_until, span.end);
      if (!alone || timeline_.kind(event) != Kind::Kernel || is_collective_[event]) continue;
      const double unused = 1 - share_of_sms(event);
      cases.add({std::llround(static_cast<double>(focus_.time_in(span)) * unused), event, span});
    }
    if (cases.count() == 0) return;
    const EventId worst = cases.largest().event;
    add(FindingCode::LowOccupancy, cases,
        fmt::format("Fewer blocks than the GPU has SMs leave {} unused, over {}. The worst is {}, "
                    "which reaches {} of the SMs.",
                    format_duration(cases.total()), format_count(cases.count(), "kernel"),
                    event_label(timeline_, worst), format_share(share_of_sms(worst))));
  }

 private:
  Finding& add(FindingCode code, const Occurrences& cases, std::string evidence) {
    return findings_.emplace_back(finding_of(code, cases, focus_, std::move(evidence)));
  }

  void visit_gaps(const std::function<void(const Gap&)>& visitor) const {
    for (const Interval window : focus_.windows) work_.gaps.visit(window, visitor);
  }

  void explain_by_code(Finding& finding, GapCause cause) const {
    code_.explain(finding, [this, cause](const StretchVisitor& visit) {
      visit_gaps([&](const Gap& gap) {
        work_.gaps.visit_share(gap, cause, [&](Interval span) { visit(*gap.thread, span); });
      });
    });
  }

  // The op of PyTorch's own that the host is in for most of `total`, if there is one.
  std::optional<std::string> op_behind_host_work(Nanos total) const {
    std::map<std::string_view, Nanos> in_op;
    visit_gaps([&](const Gap& gap) {
      work_.gaps.visit_share(gap, GapCause::HostWork, [&](Interval span) {
        const EventId work = host_work_during(timeline_, *gap.thread, span);
        if (work != kNoEvent && has_trait(timeline_.name(work), Trait::AtenOp))
          in_op[timeline_.name(work)] += overlap(timeline_.interval(work), span);
      });
    });
    for (const auto& [name, time] : in_op) {
      if (time > total / 2) return short_name(name, Kind::Op);
    }
    return std::nullopt;
  }

  bool launches_only_graphs() const {
    return std::ranges::all_of(work_.events, [this](EventId event) {
      if (focus_.time_in(timeline_.interval(event)) == 0) return true;
      const EventId launch = launch_of(timeline_, event);
      return launch != kNoEvent && has_trait(timeline_.name(launch), Trait::GraphLaunch);
    });
  }

  Nanos mean_duration() const {
    const auto starts_before = [this](Nanos time) {
      return std::ranges::partition_point(
          work_.events, [&](EventId event) { return timeline_.start(event) < time; });
    };
    std::int64_t count = 0;
    for (const Interval window : focus_.windows)
      count += starts_before(window.end) - starts_before(window.begin);
    return account_.split.busy() / std::max<std::int64_t>(1, count);
  }

  // The host stages such a copy first, which can take far longer than the copy runs.
  void add_pageable(const Occurrences& copies, const BySymbol<bool>& is_pageable) {
    const Nanos staging = account_.idle_for(GapCause::PageableCopy).total();
    const bool staging_matters = staging / 2 > copies.total();
    add(FindingCode::PageableCopy, copies,
        fmt::format("Copies from or to pageable memory take {} in {}{}. {}",
                    format_duration(copies.total()), format_count(copies.count(), "call"),
                    staging_matters ? ", and the GPU waits " + format_duration(staging) +
                                          " for the host to stage them"
                                    : "",
                    largest_of(timeline_, copies)))
        .at_stake += staging_matters ? staging : 0;
    code_.explain_calls(findings_.back(), [&](const auto& visit) {
      for (const EventId copy : work_.events) {
        if (is_pageable[copy] && timeline_.parent(copy) != kNoEvent)
          visit(timeline_.parent(copy), focus_.time_in(timeline_.interval(copy)));
      }
    });
  }

  const Timeline& timeline_;
  const Focus& focus_;
  const GpuWork& work_;
  const GpuAccount& account_;
  const CodeFinder& code_;
  BySymbol<bool> is_collective_;
  std::vector<Finding> findings_;
};

}  // namespace

Finding finding_of(FindingCode code, const Occurrences& cases, const Focus& focus,
                   std::string evidence) {
  Finding finding = make_finding(code, cases.total(), focus.total, std::move(evidence));
  finding.events = cases.events();
  finding.when = cases.largest().where;
  return finding;
}

std::string largest_of(const Timeline& timeline, const Occurrences& cases) {
  const Occurrence& largest = cases.largest();
  const std::string part = "The largest part is " + format_duration(largest.time);
  if (largest.event == kNoEvent) return part + ".";
  const std::string name = with_caller(timeline, largest.event);
  // The event may be one of several in that time, or the work that ended it.
  const Nanos own = overlap(timeline.interval(largest.event), largest.where);
  if (own >= largest.time - largest.time / 10) return fmt::format("{}, in {}.", part, name);
  if (own == 0) return fmt::format("{}, before {}.", part, name);
  return fmt::format("{}, of which {} takes {}.", part, name, format_duration(own));
}

std::vector<Finding> gpu_findings(const Run& run, const Focus& focus, const GpuWork& work,
                                  const GpuAccount& account, const CodeFinder& code) {
  GpuFindings findings(*run.timeline, focus, work, account, code);
  findings.add_host_activities();
  findings.add_stalls();
  findings.add_waits_elsewhere();
  findings.add_launching();
  findings.add_host_work();
  findings.add_queued();
  findings.add_copies_and_collectives();
  findings.add_low_occupancy(run);
  return std::move(findings).take();
}

}  // namespace warpsight
