#include <algorithm>

#include <fmt/core.h>

#include "analysis/findings/code_finder.h"
#include "analysis/findings/profiler_cost.h"
#include "analysis/findings/sources.h"
#include "analysis/gpu/occurrences.h"
#include "analysis/index/gpu_activity.h"
#include "analysis/names/activities.h"
#include "analysis/names/step_marks.h"
#include "analysis/names/traits.h"
#include "analysis/run/platform.h"
#include "base/statistics.h"
#include "base/units.h"

namespace warpsight {
namespace {

struct RowSum {
  Nanos total = 0;
  Nanos most = 0;
  const OpRow* largest = nullptr;
};

template <class Test>
RowSum sum_rows(const OpTable& table, MaybeNanos SummaryRow::*time, Test test) {
  RowSum sum;
  for (const OpRow& row : table.rows) {
    const Nanos value = (row.*time).value_or(0);
    if (value <= 0 || !test(row)) continue;
    sum.total += value;
    if (value > sum.most) sum = {sum.total, value, &row};
  }
  return sum;
}

auto does(Activity activity) {
  return [activity](const OpRow& row) { return activity_named(row.name, row.kind) == activity; };
}

bool is_collective_row(const OpRow& row) {
  return row.kind == Kind::Kernel && is_collective(row.name);
}

void add_host_rows(const Run& run, const OpTable& table, std::vector<Finding>& findings) {
  if (!table.cpu_self) return;
  const auto add = [&](FindingCode code, Activity activity, std::string_view what) {
    const RowSum rows = sum_rows(table, &SummaryRow::cpu_self, does(activity));
    if (rows.largest == nullptr) return;
    findings.push_back(
        make_finding(code, rows.total, *table.cpu_self,
                     fmt::format("{} take {} of {} of CPU time. The largest row is {}.", what,
                                 format_duration(rows.total), format_duration(*table.cpu_self),
                                 rows.largest->short_name)));
  };
  add(FindingCode::WarmUp, Activity::Compiling, "Set-up, module loading and compilation");
  add(FindingCode::ProfilerOverhead, Activity::Profiler, "The profiler's own records");

  const Nanos api_time = sum_rows(table, &SummaryRow::cpu_total, [](const OpRow& row) {
                           return row.kind == Kind::Api;
                         }).total;
  const RowSum slowest = sum_rows(table, &SummaryRow::max, does(Activity::Allocating));
  // A context takes tens of milliseconds to create, and a cudaFree can also be waiting for kernels.
  constexpr Nanos kQuickestContext = 20'000'000;
  if (slowest.most > api_time / 2 && slowest.most >= kQuickestContext &&
      (!has_trait(slowest.largest->name, Trait::FreesMemory) ||
       slowest.most > table.gpu_time.value_or(0))) {
    findings.push_back(
        make_finding(FindingCode::WarmUp, slowest.most, api_time,
                     fmt::format("One call of {} takes {}, of {} in all {}. The first call usually "
                                 "creates the context.",
                                 slowest.largest->short_name, format_duration(slowest.most),
                                 format_duration(api_time), in_terms_of(run, "CUDA calls"))));
  }
}

// A table cannot show when the GPU is idle, but it bounds for how long.
void add_idle_time(const OpTable& table, std::vector<Finding>& findings) {
  const Nanos gpu_time = table.gpu_time.value_or(0);
  const RowSum loader = sum_rows(table, &SummaryRow::cpu_total, does(Activity::DataLoading));
  if (gpu_time <= 0) {
    if (loader.largest == nullptr || loader.most > table.cpu_self) return;
    Finding& finding = findings.emplace_back(
        make_finding(FindingCode::DataLoading, loader.most, *table.cpu_self,
                     fmt::format("{} takes {} of {} of CPU time.", loader.largest->short_name,
                                 format_duration(loader.most), format_duration(*table.cpu_self))));
    finding.title = "The program waits for data";
    return;
  }
  if (loader.most > gpu_time) {
    findings.push_back(make_finding(
        FindingCode::DataLoading, loader.most - gpu_time, table.cpu_self.value_or(loader.most),
        fmt::format("{} takes {}, and all GPU work only {}.", loader.largest->short_name,
                    format_duration(loader.most), format_duration(gpu_time))));
    return;
  }
  const RowSum span = sum_rows(table, &SummaryRow::gpu_self,
                               [](const OpRow& row) { return row.kind == Kind::GpuRange; });
  const Nanos set_up = sum_rows(table, &SummaryRow::cpu_self, does(Activity::Compiling)).total;
  if (gpu_time < span.most / 2 && set_up < (span.most - gpu_time) / 2) {
    findings.push_back(make_finding(
        FindingCode::LaunchBound, span.most - gpu_time, span.most,
        fmt::format("{} spans {} on the GPU, which works for only {}.", span.largest->short_name,
                    format_duration(span.most), format_duration(gpu_time))));
  }
}

void add_gpu_rows(const OpTable& table, std::vector<Finding>& findings) {
  if (!table.gpu_time) return;
  const Nanos total = *table.gpu_time;
  const Nanos pageable = sum_rows(table, &SummaryRow::gpu_self, [](const OpRow& row) {
                           return is_pageable_copy(row.name, row.kind);
                         }).total;
  findings.push_back(
      make_finding(FindingCode::PageableCopy, pageable, total,
                   fmt::format("Copies from or to pageable memory take {} of {} of GPU time.",
                               format_duration(pageable), format_duration(total))));
  const Nanos collectives = sum_rows(table, &SummaryRow::gpu_self, is_collective_row).total;
  findings.push_back(make_finding(
      FindingCode::ExposedCommunication, collectives - (total - collectives), total,
      fmt::format("Collectives take {}, and all other GPU work could hide only {} of that.",
                  format_duration(collectives), format_duration(total - collectives))));
}

void add_dominant(const AnalysedRun& analysed, const Focus& focus, const RowSum& rows, Nanos total,
                  std::string_view unit, std::vector<Finding>& findings) {
  if (rows.most <= total / 2 || rows.most > total || analysed.table.rows.size() < 2) return;
  const OpRow& row = *rows.largest;
  Finding finding =
      make_finding(FindingCode::DominantOp, rows.most, analysed.run->timeline ? focus.total : total,
                   fmt::format("{} takes {}{}, which is {} of {} time.", row.short_name,
                               format_duration(rows.most),
                               row.calls ? " in " + format_count(*row.calls, "call") : "",
                               format_share(share_of(rows.most, total)), unit));
  finding.title = fmt::format("One operation takes most of the {} time", unit);
  if (row.kind == Kind::Memcpy)
    finding.advice =
        "Copy less or less often, use pinned memory, and overlap the copies with compute.";
  if (const auto& timeline = analysed.run->timeline) {
    const Nanos gpus = std::max<Nanos>(1, std::ssize(gpus_of(*timeline)));
    finding.out_of = std::min(finding.out_of, kMaxTime / gpus) * gpus;
    if (gpus > 1) finding.evidence += fmt::format(" Its time is summed over {} GPUs.", gpus);
    Occurrences cases;
    for (const EventId event : events_of_row(*timeline, row.name, row.kind)) {
      if (focus.windows.empty() || timeline->start(event) >= focus.windows.front().begin)
        cases.add({timeline->duration(event), event});
    }
    finding.events = cases.events();
  }
  findings.push_back(std::move(finding));
}

void add_dominant_op(const AnalysedRun& analysed, const OpTable& table, const Focus& focus,
                     std::vector<Finding>& findings) {
  const Nanos gpu_time = table.gpu_time.value_or(0);
  if (gpu_time > 0) {
    // Collectives and pageable copies have findings of their own.
    const RowSum covered = sum_rows(table, &SummaryRow::gpu_self, [](const OpRow& row) {
      return is_gpu_work(row.kind) &&
             (is_collective(row.name) || is_pageable_copy(row.name, row.kind));
    });
    const RowSum rows = sum_rows(table, &SummaryRow::gpu_self, [](const OpRow& row) {
      return is_gpu_work(row.kind) || row.kind == Kind::Op;
    });
    if (covered.total <= gpu_time / 2)
      add_dominant(analysed, focus, rows, gpu_time, "GPU", findings);
  }
  // Where the GPU is busy, or the timeline shows it, host time may be only waiting.
  if (!table.cpu_self ||
      (gpu_time > 0 && (analysed.run->timeline || gpu_time > *table.cpu_self / 2)))
    return;
  const RowSum rows = sum_rows(table, &SummaryRow::cpu_self, [](const OpRow& row) {
    return row.kind == Kind::Op && !does(Activity::Compiling)(row) && !is_step_mark(row.name) &&
           !does(Activity::DataLoading)(row) && !is_wait(row.name, row.kind) &&
           !has_trait(row.name, Trait::OnlyWaitsForDevice);
  });
  add_dominant(analysed, focus, rows, *table.cpu_self, "CPU", findings);
}

void add_profiler_cost(const Run& run, std::vector<Finding>& findings) {
  for (const ProfilerCost& cost : profiler_costs(run)) {
    const Measurement& on = run.measurements[cost.on];
    const Measurement& off = run.measurements[cost.off];
    if (on.median - off.median <= std::max(on.iqr.value_or(0), off.iqr.value_or(0))) continue;
    findings.push_back(make_finding(
        FindingCode::ProfilerOverhead, on.median - off.median, on.median,
        fmt::format("The median is {} with the profiler on and {} with it off, {:.3g} times as "
                    "long, for \"{}\".",
                    format_duration(on.median), format_duration(off.median), cost.ratio,
                    on.label)));
  }
}

}  // namespace

void locate_dominant_op(Finding& finding, const Overview& overview, const CodeFinder& code) {
  if (finding.events.empty()) return;
  const Timeline& timeline = *overview.run().timeline;
  const EventId longest = finding.events[0];
  code.explain_calls(finding, [&](const auto& visit) {
    for (const EventId event :
         events_of_row(timeline, timeline.name(longest), timeline.kind(longest))) {
      const EventId call = is_gpu_work(timeline.kind(event)) ? timeline.parent(event) : event;
      if (call != kNoEvent) visit(call, overview.focus.time_in(timeline.interval(event)));
    }
  });
}

std::vector<Finding> table_findings(const AnalysedRun& analysed, const OpTable& table,
                                    const Focus& focus) {
  std::vector<Finding> findings;
  if (!analysed.run->timeline) {
    add_host_rows(*analysed.run, analysed.table, findings);
    add_idle_time(analysed.table, findings);
    add_gpu_rows(analysed.table, findings);
  }
  // Faster kernels gain nothing while the GPU mostly waits.
  if (std::ranges::count(findings, FindingCode::LaunchBound, &Finding::code) == 0)
    add_dominant_op(analysed, table, focus, findings);
  add_profiler_cost(*analysed.run, findings);
  return findings;
}

}  // namespace warpsight
