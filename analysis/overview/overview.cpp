#include "analysis/overview/overview.h"

#include <algorithm>

#include "analysis/overview/table_findings.h"
#include "analysis/overview/trace_findings.h"
#include "analysis/overview/warm_up_steps.h"
#include "analysis/statistics.h"
#include "analysis/track_names.h"
#include "storage/model/progress.h"

namespace warpsight {
namespace {

GpuOverview describe_gpu(const Run& run, ProcessId process, const GpuWork& work,
                         const std::shared_ptr<const HostActivity>& host) {
  const Timeline& timeline = *run.timeline;
  const Process& device = timeline.processes[index_of(process)];
  GpuOverview gpu{process, gpu_name(device), device_model(run, device)};
  gpu.span.begin = gpu.span.end = timeline.start(work.events.front());
  for (const EventId event : work.events)
    gpu.span.end = std::max(gpu.span.end, timeline.end(event));
  gpu.split = work.layers.split(gpu.span);
  gpu.communication = work.layers.communication();
  gpu.gaps = Gaps(timeline, host, work.events);
  gpu.lead_in = explain_gap(timeline, *host, {0, gpu.span.begin}, work.events.front());
  for (std::size_t i = 0; i < gpu.gaps.size(); ++i) {
    const Gap gap = gpu.gaps[i];
    GpuOverview::Idle& idle = gpu.idle_by_cause[index_of(gap.cause)];
    idle.time += gap.span.length();
    ++idle.gaps;
  }
  return gpu;
}

void add_gpu_to_steps(const Timeline& timeline, const GpuWork& work,
                      std::optional<ProcessId> process, std::vector<StepOverview>& steps) {
  if (steps.empty()) return;
  for (StepOverview& step : steps) {
    step.splits.push_back(work.layers.split(step.span));
    step.gpu_time = step.gpu_time.value_or(0);
  }
  for (const EventId event : work.events) {
    const Nanos launched = launch_time(timeline, event);
    const auto after = std::ranges::partition_point(
        steps, [launched](const Step& step) { return step.span.begin <= launched; });
    if (after == steps.begin() || !(after - 1)->span.contains(launched)) continue;
    const std::optional<ProcessId> launcher = launching_process(timeline, event);
    if (!launcher || launcher == process) *(after - 1)->gpu_time += timeline.duration(event);
  }
}

void time_steps(Overview& overview, const std::vector<Step>& steps, HostActivity& host) {
  const std::vector<bool> is_warm_up = warm_up_steps(steps, host);
  std::vector<Step> steady;
  Durations lengths;
  for (std::size_t i = 0; i < steps.size(); ++i) {
    overview.steps[i].warm_up = is_warm_up[i];
    if (steps[i].partial || is_warm_up[i]) continue;
    steady.push_back(steps[i]);
    lengths.add(steps[i].span.length());
  }
  if (steady.empty()) return;
  for (std::size_t i = 0; is_warm_up[i]; ++i) host.steady_from = steps[i].span.end;
  overview.step_mean = step_time(steady);
  overview.step_median = std::move(lengths).spread().median;
}

void analyse_timeline(Overview& overview, std::string_view step_range,
                      const std::stop_token& stop) {
  const Run& run = overview.run();
  const Timeline& timeline = *run.timeline;
  const auto host = std::make_shared<HostActivity>(host_activity(timeline));
  throw_if_stopped(stop);
  const FoundSteps found = find_steps(timeline, step_range);
  overview.step_source = found.source;
  overview.steps_found_how = found.how;
  overview.step_range_choices = step_range_choices(timeline);
  for (const Step& step : found.steps) overview.steps.push_back({step});
  time_steps(overview, found.steps, *host);

  std::vector<std::vector<Finding>> findings;
  for (const auto& [process, streams] : streams_by_gpu(timeline)) {
    throw_if_stopped(stop);
    std::vector<EventId> events = work_of(timeline, streams);
    if (events.empty()) continue;
    GpuLayers layers(timeline, events);
    const GpuWork work{std::move(events), std::move(layers)};
    const GpuOverview& gpu = overview.gpus.emplace_back(describe_gpu(run, process, work, host));
    add_gpu_to_steps(timeline, work, found.process, overview.steps);
    findings.push_back(gpu_findings(run, *host, gpu, work));
    if (gpu.split.busy() > overview.gpus[overview.busiest_gpu].split.busy())
      overview.busiest_gpu = overview.gpus.size() - 1;
  }
  for (std::size_t i = 0; i < findings.size(); ++i) {
    // A GPU that the program hardly uses is idle for no reason worth reporting.
    if (overview.gpus[i].split.busy() < overview.gpus[overview.busiest_gpu].split.busy() / 10)
      continue;
    for (Finding& finding : findings[i]) {
      if (findings.size() > 1) finding.evidence = overview.gpus[i].name + ": " + finding.evidence;
      overview.findings.push_back(std::move(finding));
    }
  }
  if (overview.gpus.empty()) overview.findings = host_findings(timeline, *host);
}

std::vector<std::string> limits_of(const Overview& overview, std::string_view step_range) {
  const Run& run = overview.run();
  const Totals& totals = overview.analysed->totals;
  std::vector<std::string> limits;
  if (!run.timeline) {
    if (!run.summary.rows.empty())
      limits.emplace_back("A table has no timeline, so steps, overlap and idle gaps are unknown.");
    return limits;
  }
  if (overview.gpus.empty()) {
    limits.emplace_back("The trace has no GPU work, so nothing can be said of GPU time or gaps.");
  } else if (totals.of(Kind::Api).count == 0) {
    limits.emplace_back("The trace has no launch calls, so the causes of gaps are unknown.");
  } else if (totals.of(Kind::Op).count == 0 && totals.of(Kind::Range).count == 0) {
    limits.emplace_back("The trace has no host ops or ranges, so gaps cannot be traced to code.");
  }
  if (!overview.gpus.empty() && run.diagnostics.count(Trouble::LaunchWithoutKernel) > 0)
    limits.emplace_back("Some launches have no kernel in the trace, so idle time is overstated.");
  if (overview.steps.empty()) {
    limits.push_back(step_range.empty()
                         ? "No steps were found: none is marked, and nothing clearly repeats."
                         : "No steps were found: no range is named " + std::string(step_range) +
                               ".");
  }
  return limits;
}

}  // namespace

Overview overview_of(AnalysedRunPtr analysed, std::string_view step_range,
                     const std::stop_token& stop) {
  Overview overview{std::move(analysed)};
  if (overview.run().timeline) analyse_timeline(overview, step_range, stop);
  for (Finding& finding : table_findings(*overview.analysed))
    overview.findings.push_back(std::move(finding));
  rank_findings(overview.findings);
  overview.classes = time_by_class(overview.analysed->table);
  overview.limits = limits_of(overview, step_range);
  overview.headline = headline_of(overview);
  return overview;
}

}  // namespace warpsight
