#include "analysis/overview/trace_findings.h"

#include <cmath>

#include <fmt/core.h>

#include "analysis/arguments.h"
#include "analysis/kernels/occupancy.h"
#include "analysis/overview/cases.h"
#include "analysis/statistics.h"
#include "analysis/units.h"

namespace warpsight {
namespace {

class Findings {
 public:
  explicit Findings(const Timeline& timeline) : timeline_(timeline) {}

  std::vector<Finding> take() && { return std::move(findings_); }

  // Host activity costs only the time in which the GPU has nothing to do.
  void add_host_activity(const HostActivity& host, const Coverage& busy, const GpuOverview* gpu) {
    const std::string_view meanwhile = busy.total() > 0 ? " with the GPU idle" : "";
    Cases warm_up = unhidden(host.warm_up, busy, host.profiler.coverage());
    if (gpu != nullptr) add_unrecorded_set_up(host, *gpu, warm_up);
    if (warm_up.count() > 0) {
      const std::string largest =
          is_gpu_work(timeline_.kind(warm_up.largest().event))
              ? fmt::format("The largest part is {} of host work before the first steady step.",
                            format_duration(warm_up.largest().time))
              : largest_of(warm_up);
      Finding& finding = add(FindingCode::WarmUp, warm_up,
                             fmt::format("Set-up, module loading and compilation take {}{}. {}",
                                         format_duration(warm_up.total()), meanwhile, largest));
      if (host.steady_from > 0) {
        finding.advice += fmt::format(" The steady steps begin at {}: give that to --from.",
                                      format_duration(host.steady_from));
      }
    }
    if (const Cases cases = unhidden(host.profiler, busy, Coverage()); cases.count() > 0) {
      add(FindingCode::ProfilerOverhead, cases,
          fmt::format("The profiler's own records take {}{}. {}", format_duration(cases.total()),
                      meanwhile, largest_of(cases)));
    }
  }

  void add_gaps(const GpuOverview& gpu, const GpuWork& work) {
    std::array<Cases, kGapCauseCount> by_cause;
    const auto count = [&](const Gap& gap) {
      by_cause[index_of(gap.cause)].add(
          {gap.explained, gap.culprit == kNoEvent ? gap.next : gap.culprit, gap.span});
    };
    for (std::size_t i = 0; i < gpu.gaps.size(); ++i) count(gpu.gaps[i]);
    // The first batch is loaded before the span begins.
    if (gpu.lead_in.cause == GapCause::DataLoading) count(gpu.lead_in);

    if (const Cases& cases = by_cause[index_of(GapCause::DataLoading)]; cases.count() > 0) {
      add(FindingCode::DataLoading, cases,
          fmt::format("The GPU is idle for {} in {} while the host is in {}.",
                      format_duration(cases.total()), format_count(cases.count(), "gap"),
                      event_label(timeline_, cases.largest().event)));
    }
    if (const Cases& cases = by_cause[index_of(GapCause::Synchronising)]; cases.count() > 0) {
      add(FindingCode::SyncStall, cases,
          fmt::format("The GPU is idle for {} between the return of {} and the next launch. The "
                      "longest stall, {}, follows {}.",
                      format_duration(cases.total()), format_count(cases.count(), "blocking call"),
                      format_duration(cases.largest().time), with_caller(cases.largest().event)));
    }
    add_launch_bound(gpu, work, by_cause[index_of(GapCause::Launching)],
                     by_cause[index_of(GapCause::HostWork)]);
  }

  void add_copies_and_collectives(const GpuOverview& gpu, const GpuWork& work) {
    const std::vector<bool> collective = collective_symbols(timeline_);
    Cases pageable;
    Cases exposed;
    for (const EventId event : work.events) {
      const Interval span = timeline_.interval(event);
      if (collective[index_of(timeline_.events.symbol[event])]) {
        exposed.add({work.layers.split(span).exposed_communication, event, span});
      } else if (is_pageable_copy(timeline_.name(event), timeline_.kind(event))) {
        pageable.add({span.length(), event, span});
      }
    }
    if (pageable.count() > 0) {
      add(FindingCode::PageableCopy, pageable,
          fmt::format("Copies from or to pageable memory take {} in {}. {}",
                      format_duration(pageable.total()), format_count(pageable.count(), "call"),
                      largest_of(pageable)));
    }
    if (exposed.count() > 0) {
      // Collectives can overlap each other, so their sum would be too much.
      const Nanos time = gpu.split.exposed_communication;
      add(FindingCode::ExposedCommunication, exposed,
          fmt::format("No compute overlaps {} of the {} of communication. {}",
                      format_duration(time), format_duration(gpu.communication),
                      largest_of(exposed)))
          .at_stake = time;
    }
  }

  void add_low_occupancy(const Run& run, const GpuOverview& gpu, const GpuWork& work) {
    const GpuLimits limits = gpu_limits(run, gpu.process);
    ByArgumentSet<double> shares(timeline_);
    const auto share_of_sms = [&](EventId kernel) {
      return shares.of(kernel, [&](const std::vector<JsonMember>& arguments) {
        return std::min(1.0, grid_per_sm(limits, launch_shape(arguments)).value_or(1));
      });
    };
    const std::vector<bool> collective = collective_symbols(timeline_);
    Cases cases;
    Nanos busy_until = 0;
    for (std::size_t i = 0; i < work.events.size(); ++i) {
      const EventId event = work.events[i];
      const Interval span = timeline_.interval(event);
      // Work on other streams may fill the rest of the device.
      const bool alone =
          span.begin >= busy_until &&
          (i + 1 == work.events.size() || timeline_.start(work.events[i + 1]) >= span.end);
      busy_until = std::max(busy_until, span.end);
      if (!alone || timeline_.kind(event) != Kind::Kernel ||
          collective[index_of(timeline_.events.symbol[event])])
        continue;
      const double unused = 1 - share_of_sms(event);
      cases.add({std::llround(static_cast<double>(span.length()) * unused), event, span});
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
  Finding& add(FindingCode code, const Cases& cases, std::string evidence) {
    Finding& finding = findings_.emplace_back(
        make_finding(code, cases.total(), timeline_.wall, std::move(evidence)));
    finding.events = cases.events();
    finding.where = cases.largest().where;
    return finding;
  }

  // `claimed` is time that another finding counts.
  Cases unhidden(const EventCover& cover, const Coverage& busy, const Coverage& claimed) const {
    Cases cases;
    if (cover.events().empty()) return cases;
    // The two can overlap, so they are subtracted as one.
    std::optional<Coverage> both;
    if (!claimed.events().empty()) {
      std::vector<EventId> events = busy.events();
      events.insert(events.end(), claimed.events().begin(), claimed.events().end());
      both.emplace(timeline_, std::move(events));
    }
    const Coverage& hidden = both ? *both : busy;
    Nanos counted_until = 0;
    for (const EventId event : cover.events()) {
      const Interval span = {std::max(counted_until, timeline_.start(event)), timeline_.end(event)};
      cases.add({span.length() - hidden.within(span), event, timeline_.interval(event)});
      counted_until = span.end;
    }
    return cases;
  }

  // Each case has the work that ended the gap as its event.
  static void add_unrecorded_set_up(const HostActivity& host, const GpuOverview& gpu,
                                    Cases& cases) {
    for (std::size_t i = 0; i <= gpu.gaps.size(); ++i) {
      const Gap gap = i == 0 ? gpu.lead_in : gpu.gaps[i - 1];
      if (gap.span.end > host.steady_from) return;
      if (gap.cause != GapCause::WarmUp || gap.culprit != kNoEvent) continue;
      const Nanos recorded =
          host.warm_up.coverage().within(gap.span) + host.profiler.coverage().within(gap.span);
      cases.add({gap.span.length() - recorded, gap.next, gap.span});
    }
  }

  std::string largest_of(const Cases& cases) const {
    return fmt::format("The largest part is {}, in {}.", format_duration(cases.largest().time),
                       with_caller(cases.largest().event));
  }

  // "cudaMemcpyAsync under aten::item"
  std::string with_caller(EventId event) const {
    const std::string label = event_label(timeline_, event);
    EventId op = kNoEvent;
    for (EventId up = timeline_.parent(event); up != kNoEvent; up = timeline_.parent(up)) {
      if (timeline_.name(up).starts_with("aten::")) op = up;
    }
    return op == kNoEvent ? label : label + " under " + event_label(timeline_, op);
  }

  // Many short gaps and a few long ones are both the host's, but call for different cures.
  void add_launch_bound(const GpuOverview& gpu, const GpuWork& work, const Cases& brief,
                        const Cases& lengthy) {
    const Nanos total = brief.total() + lengthy.total();
    if (total == 0) return;
    if (brief.total() >= lengthy.total()) {
      const std::int64_t gaps = brief.count() + lengthy.count();
      add(FindingCode::LaunchBound, brief,
          fmt::format(
              "The GPU waits {} for the next launch, in {} of {} on average, while a kernel "
              "or copy runs for {} on average.",
              format_duration(total), format_count(gaps, "gap"), format_duration(total / gaps),
              format_duration(gpu.split.busy() / std::ssize(work.events))))
          .at_stake = total;
      return;
    }
    const EventId behind = host_work_behind(
        timeline_, gpu.gaps.at_time(lengthy.largest().where.begin).value_or(Gap()));
    Finding& finding =
        add(FindingCode::LaunchBound, lengthy,
            fmt::format(
                "The GPU waits {} for the host, {} of it in {} over 1 ms. The longest, {}, is {}.",
                format_duration(total), format_duration(lengthy.total()),
                format_count(lengthy.count(), "gap"), format_duration(lengthy.largest().time),
                behind == kNoEvent ? "in no one recorded op" : "in " + with_caller(behind)));
    finding.at_stake = total;
    finding.title = "Host work keeps the GPU waiting";
    finding.advice =
        "Shorten that host work, or overlap it with GPU work. If the trace does not show what it "
        "is, add ranges or record Python stacks.";
    if (behind != kNoEvent) finding.events.front() = behind;
  }

  const Timeline& timeline_;
  std::vector<Finding> findings_;
};

}  // namespace

std::vector<Finding> gpu_findings(const Run& run, const HostActivity& host, const GpuOverview& gpu,
                                  const GpuWork& work) {
  Findings findings(*run.timeline);
  findings.add_host_activity(host, work.layers.busy(), &gpu);
  findings.add_gaps(gpu, work);
  findings.add_copies_and_collectives(gpu, work);
  findings.add_low_occupancy(run, gpu, work);
  return std::move(findings).take();
}

std::vector<Finding> host_findings(const Timeline& timeline, const HostActivity& host) {
  Findings findings(timeline);
  findings.add_host_activity(host, Coverage(), nullptr);
  return std::move(findings).take();
}

}  // namespace warpsight
