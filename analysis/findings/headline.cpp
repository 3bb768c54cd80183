#include <algorithm>

#include <fmt/core.h>

#include "analysis/findings/sources.h"
#include "analysis/names/activities.h"
#include "analysis/names/traits.h"
#include "analysis/run/run_state.h"
#include "base/statistics.h"
#include "base/units.h"

namespace warpsight {
namespace {

using Headline = std::pair<Bound, std::string>;

struct Bottleneck {
  Bound bound = Bound::Unknown;
  std::string_view words;
  Nanos time = 0;
};

// "62.0 % of a steady step of 1.00 ms"
std::string of_focus(const Overview& overview, Nanos part) {
  const Focus& focus = overview.focus;
  const Steps& steps = overview.steps;
  const std::string share = format_share(share_of(part, focus.total));
  if (focus.steps == 0) {
    return fmt::format("{} of the {} {}", share,
                       steps.unrecorded_work.length() > 0 ? "run's last" : "run's",
                       format_duration(focus.total));
  }
  const StepKind kind = std::ranges::find_if(steps.all, &Step::is_steady)->load.kind;
  const bool is_one_kind = std::ranges::all_of(
      steps.all, [kind](const Step& step) { return !step.is_steady() || step.load.kind == kind; });
  const std::string noun = is_one_kind && kind != StepKind::Plain
                               ? std::string(step_kind_name(kind)) + " step"
                           : focus.steps == 1 ? "step"
                                              : "steady step";
  if (focus.has_pauses || !is_one_kind) {
    return fmt::format("{} of the {} of {}{}", share, format_duration(focus.total),
                       format_count(static_cast<std::int64_t>(focus.steps), noun),
                       focus.has_pauses ? " and the time between them" : "");
  }
  const bool is_uneven = std::ranges::any_of(steps.all, &Step::is_slow);
  return fmt::format("{} of {} {} of {}", share,
                     focus.steps == 1 ? "the"
                     : is_uneven      ? "the mean"
                                      : "a",
                     noun, format_duration(*steps.mean));
}

// " The largest class is Matrix multiply, with 41.0 % of GPU time."
std::string largest_class(const OpTable& table, bool of_compute) {
  std::vector<ClassTime> classes = time_by_class(table);
  std::erase_if(classes, [of_compute](const ClassTime& each) {
    return of_compute && (each.name == kCommunication || each.name == kCopies);
  });
  if (classes.empty() || classes[0].name == kOtherKernels || classes[0].time <= 0 ||
      classes[0].time > table.gpu_time)
    return {};
  return fmt::format(" The largest class{} is {}, with {} of GPU time.",
                     of_compute ? " of compute" : "", classes[0].name,
                     format_share(share_of(classes[0].time, *table.gpu_time)));
}

// " The largest row is aten::mm, with 35.2 % of Self CPU time."
std::string largest_row(const OpTable& table, bool on_gpu, bool only_ops = false) {
  const auto time = on_gpu ? &OpRow::gpu_self : &OpRow::cpu_self;
  const MaybeNanos total = on_gpu ? table.gpu_time : table.cpu_self;
  const OpRow* largest = nullptr;
  for (const OpRow& row : table.rows) {
    if (row.kind == Kind::Python || row.kind == Kind::GpuRange || is_step_mark(row.name) ||
        is_wait(row.name, row.kind) ||
        (only_ops && activity_named(row.name, row.kind) == Activity::DataLoading))
      continue;
    if (row.*time > 0 && (largest == nullptr || row.*time > largest->*time)) largest = &row;
  }
  if (largest == nullptr || largest->*time > total) return {};
  return fmt::format(" The largest {} is {}, with {} of {} time.",
                     only_ops && largest->kind == Kind::Op ? "op" : "row", largest->short_name,
                     format_share(share_of(*(largest->*time), *total)),
                     on_gpu ? "GPU" : "Self CPU");
}

std::string largest_on_gpu(const OpTable& table, bool of_compute) {
  const std::string of_class = largest_class(table, of_compute);
  return of_class.empty() ? largest_row(table, true) : of_class;
}

Bottleneck largest_idle_cause(const GpuAccount& account) {
  const auto idle = [&account](GapCause cause) { return account.idle_for(cause).total(); };
  const Nanos long_waits = account.long_waits.total();
  return std::ranges::max(
      {Bottleneck{Bound::DataLoading, "data loading", idle(GapCause::DataLoading)},
       Bottleneck{Bound::Launching, "the host's launch rate", idle(GapCause::Launching)},
       Bottleneck{Bound::Launching, "the gaps between small kernels",
                  idle(GapCause::Queued) - long_waits},
       Bottleneck{Bound::Host, "host work", idle(GapCause::HostWork)},
       Bottleneck{Bound::Host, "the host after synchronising calls", idle(GapCause::Synchronising)},
       Bottleneck{Bound::Host, "allocating and freeing memory", idle(GapCause::Allocator)},
       Bottleneck{Bound::Host, "garbage collection", idle(GapCause::GarbageCollection)},
       Bottleneck{Bound::Copies, "copies of pageable memory", idle(GapCause::PageableCopy)},
       Bottleneck{Bound::SetUp, "one-time set-up", idle(GapCause::WarmUp)},
       Bottleneck{Bound::SetUp, "compiling again", idle(GapCause::Recompilation)},
       Bottleneck{Bound::Unknown, "the profiler itself", idle(GapCause::Profiler)},
       Bottleneck{Bound::Unknown, "waits after launches, whose cause the trace does not show",
                  long_waits},
       Bottleneck{Bound::Unknown, "another GPU or thread, or work that the trace lacks",
                  idle(GapCause::OtherWork)},
       Bottleneck{Bound::Unknown, "", idle(GapCause::Unknown)}},
      {}, &Bottleneck::time);
}

Headline headline_of_gpu(const Overview& overview, const OpTable& table) {
  const GpuOverview& gpu = overview.gpus[overview.busiest_gpu];
  const TimeSplit& split = gpu.focus.split;
  const std::string name = overview.gpus.size() > 1 ? gpu.name + ", the busiest," : "the GPU";
  const Bottleneck work = std::ranges::max(
      {Bottleneck{Bound::Compute, "GPU compute", split.compute},
       Bottleneck{Bound::Communication, "communication", split.exposed_communication},
       Bottleneck{Bound::Copies, "copies", split.exposed_copies}},
      {}, &Bottleneck::time);
  const Bottleneck cause = largest_idle_cause(gpu.focus);
  const std::string idleness =
      fmt::format("{} is idle for {}", name, of_focus(overview, split.idle));
  if (split.idle > work.time) {
    if (cause.words.empty())
      return {Bound::Unknown,
              "Not bound by the GPU's work: " + idleness + ", and the trace does not show why."};
    if (cause.time < split.idle / 3)
      return {Bound::Host, "Not bound by the GPU's work: " + idleness + ", for several reasons."};
    return {cause.bound, fmt::format("Bound by {}: {}.", cause.words, idleness)};
  }
  // Compute is the work that is wanted, so a cause of idle time need not exceed it to be the news.
  if (work.bound == Bound::Compute && !cause.words.empty() &&
      cause.time >= overview.focus.total / 4)
    return {cause.bound, fmt::format("Partly bound by {}: {}.", cause.words, idleness)};
  const bool computes = work.bound == Bound::Compute;
  return {work.bound,
          fmt::format("{} by {}: {} {} for {}.{}",
                      work.time > overview.focus.total / 2 ? "Bound" : "Partly bound", work.words,
                      name, computes ? "computes" : "does nothing else",
                      of_focus(overview, work.time), computes ? largest_on_gpu(table, true) : "")};
}

Headline headline_of_host(const Overview& overview, const OpTable& table) {
  const auto time = [&](HostPart part) { return overview.host->of(part).total(); };
  for (const OpRow& row : table.rows) {
    if (row.kind == Kind::Python || !has_trait(row.name, Trait::OnlyWaitsForDevice) ||
        row.cpu_self <= table.cpu_self.value_or(0) / 10)
      continue;
    return {Bound::Unknown, fmt::format("What bounds this run is unknown: {} waits {} for a "
                                        "device, whose work was not found in the trace.",
                                        row.short_name, format_duration(*row.cpu_self))};
  }
  if (overview.analysed->totals.of(Kind::GpuRange).count > 0)
    return {
        Bound::Unknown,
        "What bounds this run is unknown: it used a GPU, and the trace has none of its kernels."};
  if (!shows_host_work(overview) && overview.findings.empty()) {
    return {Bound::Unknown,
            fmt::format("The trace has no ops and no steps to show what bounds its {}.{}",
                        format_duration(overview.focus.total), largest_row(table, false))};
  }
  const Bottleneck other = std::ranges::max(
      {Bottleneck{Bound::DataLoading, "data loading", time(HostPart::DataLoading)},
       Bottleneck{Bound::Communication, "communication", time(HostPart::Communication)},
       Bottleneck{Bound::SetUp, "compiling and loading code", time(HostPart::Compilation)},
       Bottleneck{Bound::Unknown, "the profiler itself", time(HostPart::Profiler)},
       Bottleneck{Bound::Host, "garbage collection", time(HostPart::GarbageCollection)},
       Bottleneck{Bound::Host, "host work outside ops", time(HostPart::OutsideOps)}},
      {}, &Bottleneck::time);
  const Nanos in_ops = time(HostPart::InOps);
  if (other.time > in_ops || other.time >= overview.focus.total / 3) {
    return {other.bound,
            fmt::format("{} by {}, which takes {}.", other.time > in_ops ? "Bound" : "Partly bound",
                        other.words, of_focus(overview, other.time))};
  }
  const bool has_ops = overview.analysed->totals.of(Kind::Op).count > 0;
  return {Bound::Compute, fmt::format("{} by the CPU: {} take {}.{}",
                                      in_ops > overview.focus.total / 2 ? "Bound" : "Partly bound",
                                      has_ops ? "ops" : "recorded calls",
                                      of_focus(overview, in_ops), largest_row(table, false, true))};
}

Bound bound_behind(FindingCode code) {
  switch (code) {
    case FindingCode::LaunchBound:
      return Bound::Launching;
    case FindingCode::DataLoading:
      return Bound::DataLoading;
    case FindingCode::PageableCopy:
      return Bound::Copies;
    case FindingCode::ExposedCommunication:
      return Bound::Communication;
    case FindingCode::WarmUp:
      return Bound::SetUp;
    default:
      return Bound::Unknown;
  }
}

// A table cannot show idle time, so only a finding that holds over half of it names the bound.
Headline headline_of_table(const Overview& overview, const OpTable& table) {
  if (!overview.findings.empty()) {
    const Finding& first = overview.findings.front();
    if (first.code == FindingCode::DominantOp) return {Bound::Unknown, first.evidence};
    return {first.at_stake > first.out_of / 2 ? bound_behind(first.code) : Bound::Unknown,
            fmt::format("{}: {} of {}.", first.title, format_duration(first.at_stake),
                        format_duration(first.out_of))};
  }
  if (table.gpu_time > 0 || table.cpu_self > 0) {
    const bool on_gpu = table.gpu_time > 0;
    Nanos listed = 0;
    for (const OpRow& row : table.rows)
      listed += (on_gpu ? row.gpu_self : row.cpu_self).value_or(0);
    if (const Nanos total = on_gpu ? *table.gpu_time : *table.cpu_self;
        listed < total / 2 && overview.run().diagnostics.count(DiagnosticCode::RowsCut) > 0) {
      return {Bound::Unknown, fmt::format("The table was cut, and its rows hold under half of its "
                                          "{} of {} time. Print it with row_limit=-1.",
                                          format_duration(total), on_gpu ? "GPU" : "CPU")};
    }
    return {Bound::Unknown,
            fmt::format("No one cause stands out in {} of {} time.{}",
                        format_duration(on_gpu ? *table.gpu_time : *table.cpu_self),
                        on_gpu ? "GPU" : "CPU",
                        on_gpu ? largest_on_gpu(table, false) : largest_row(table, false))};
  }
  const auto count = std::ssize(overview.run().measurements);
  return {Bound::Unknown,
          count > 0 ? format_count(count, "measurement") + ", with no profile of where time goes."
                    : "This run has no totals to account for."};
}

}  // namespace

Headline headline_of(const Overview& overview, const OpTable& table) {
  if (is_graph_capture(*overview.analysed)) {
    return {Bound::SetUp,
            "This is the capture of a graph: its launches were recorded and did not run. Profile a "
            "replay to see what they cost."};
  }
  if (is_cut_database(overview.run()))
    return {Bound::Unknown, "What bounds this run is unknown: its database is cut off."};
  if (gpu_work_is_missing(overview)) {
    return {Bound::Unknown,
            fmt::format(
                "What bounds this run is unknown: the trace {} of the kernels that were launched.",
                overview.gpus.empty() ? "has none" : "lacks many")};
  }
  if (overview.run().diagnostics.count(DiagnosticCode::SuspectDuration) > 0)
    return {Bound::Unknown,
            "What bounds this run is unknown: some GPU work has a duration that cannot be right."};
  if (!overview.gpus.empty() && overview.focus.total > 0) return headline_of_gpu(overview, table);
  if (overview.host && overview.focus.total > 0) return headline_of_host(overview, table);
  return headline_of_table(overview, table);
}

}  // namespace warpsight
