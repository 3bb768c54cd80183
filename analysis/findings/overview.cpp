#include "analysis/findings/overview.h"

#include <algorithm>

#include "analysis/findings/code_finder.h"
#include "analysis/findings/sources.h"
#include "analysis/index/track_names.h"
#include "analysis/run/digest.h"
#include "analysis/run/platform.h"
#include "analysis/run/run_state.h"
#include "analysis/steps/marks.h"
#include "base/parallel.h"
#include "base/progress.h"

namespace warpsight {
namespace {

GpuOverview describe_gpu(const Overview& overview, const GpuWork& work) {
  const Timeline& timeline = *overview.run().timeline;
  const Process& device = timeline.processes[index_of(work.process)];
  GpuOverview gpu{work.process, gpu_name(device), device_model(overview.run(), device)};
  gpu.span = {timeline.start(work.events.front()), timeline.start(work.events.front())};
  for (const EventId event : work.events)
    gpu.span.end = std::max(gpu.span.end, timeline.end(event));
  gpu.split = work.layers.split(gpu.span);
  gpu.communication = work.layers.communication();
  gpu.steps.reserve(overview.steps.all.size());
  for (const Step& step : overview.steps.all) gpu.steps.push_back(work.layers.split(step.window));
  return gpu;
}

void count_gaps(const Gaps& gaps, GpuOverview& gpu) {
  for (std::size_t i = 0; i < gaps.size(); ++i) {
    const Gap gap = gaps[i];
    gpu.idle_by_cause[index_of(gap.cause)].time += gap.span.length();
    ++gpu.idle_by_cause[index_of(gap.cause)].gaps;
  }
}

void account_for_gpus(Overview& overview, std::vector<GpuWork> work, const CodeFinder& code,
                      const std::stop_token& stop) {
  std::vector<std::vector<Finding>> findings(work.size());
  for (const GpuWork& each : work) overview.gpus.push_back(describe_gpu(overview, each));
  parallel_for(2 * work.size(), [&](std::size_t job) {
    throw_if_stopped(stop);
    GpuOverview& gpu = overview.gpus[job / 2];
    if (job % 2 == 1) return count_gaps(work[job / 2].gaps, gpu);
    gpu.focus = account_for(work[job / 2], overview.focus.windows);
    findings[job / 2] =
        gpu_findings(overview.run(), overview.focus, work[job / 2], gpu.focus, code);
  });
  const auto busy = [](const GpuOverview& gpu) { return gpu.focus.split.busy(); };
  const auto busiest = std::ranges::max_element(overview.gpus, {}, busy);
  overview.busiest_gpu = static_cast<std::size_t>(busiest - overview.gpus.begin());
  for (std::size_t i = 0; i < work.size(); ++i) {
    // A GPU that the program hardly uses is idle for no reason worth reporting.
    if (busy(overview.gpus[i]) < busy(*busiest) / 10) continue;
    for (Finding& finding : findings[i]) {
      if (work.size() > 1) finding.evidence = overview.gpus[i].name + ": " + finding.evidence;
      overview.findings.push_back(std::move(finding));
    }
  }
  add_step_findings(
      overview,
      [&](const std::vector<Interval>& windows) {
        return parts_of(account_for(work[overview.busiest_gpu], windows));
      },
      code);
  for (std::size_t i = 0; i < work.size(); ++i) overview.gpus[i].gaps = std::move(work[i].gaps);
}

void account_for_host(Overview& overview, const CodeFinder& code) {
  const std::unique_ptr<const HostLayers> layers = host_layers(*overview.analysed, overview.steps);
  if (!layers) return;
  overview.host = account_for(*layers, overview.focus.windows);
  for (const Step& step : overview.steps.all) {
    std::array<Nanos, kHostPartCount>& parts = overview.host_steps.emplace_back();
    layers->visit(step.window, [&parts](HostPart part, Interval span, EventId) {
      parts[index_of(part)] += span.length();
    });
  }
  overview.findings = host_findings(overview, *layers, code);
  add_step_findings(
      overview,
      [&](const std::vector<Interval>& windows) { return parts_of(account_for(*layers, windows)); },
      code);
}

// Empty if the steady steps hold all of the run's work, so that its own table will do.
std::optional<OpTable> steady_table(const Overview& overview, const std::stop_token& stop) {
  const Steps& steps = overview.steps;
  const std::optional<Interval> launches = steps.steady_extent(&Step::launches);
  if (!launches) return std::nullopt;
  Nanos gpu_time = 0;
  for (const Step& step : steps.all) gpu_time += step.is_steady() ? step.gpu_time.value_or(0) : 0;
  if (gpu_time > 0 && gpu_time == overview.analysed->table.gpu_time) return std::nullopt;
  return op_table(overview.run(), TableSpec{.window = steps.events_of({.launches = *launches})},
                  stop);
}

Overview overview_in_digest(AnalysedRunPtr analysed, std::string_view step_range) {
  Overview overview = *analysed->run->digest->overview;
  overview.steps = steps_of(*analysed, step_range);
  overview.analysed = std::move(analysed);
  overview.limits.emplace_back(
      "This is a digest: predicted gains and single events need the trace.");
  return overview;
}

}  // namespace

MaybeNanos Overview::in_a_step(const Finding& finding) const {
  if (focus.steps < 2 || finding.precedes_steps) return std::nullopt;
  return finding.at_stake / static_cast<Nanos>(focus.steps);
}

std::vector<TimePart> Overview::parts() const {
  if (!gpus.empty()) return parts_of(gpus[busiest_gpu].focus);
  return host ? parts_of(*host) : std::vector<TimePart>();
}

std::vector<TimePart> Overview::parts_of_step(std::size_t step, std::size_t gpu) const {
  if (!gpus.empty()) return parts_of(gpus[gpu].steps[step]);
  HostAccount account;
  for (std::size_t part = 0; host && part < kHostPartCount; ++part)
    account.parts[part].add({host_steps[step][part]});
  return parts_of(account);
}

Overview overview_of(AnalysedRunPtr analysed, std::string_view step_range,
                     const std::stop_token& stop) {
  if (analysed->run->digest) return overview_in_digest(std::move(analysed), step_range);
  Overview overview{analysed, steps_of(*analysed, step_range)};
  std::optional<OpTable> steady;
  std::optional<CodeFinder> code;
  if (const std::optional<Timeline>& timeline = overview.run().timeline) {
    overview.focus = focus_of(*timeline, overview.steps);
    std::vector<GpuWork> work;
    parallel_for(2, [&](std::size_t job) {
      if (job == 0) {
        work = work_by_gpu(*analysed, overview.steps);
      } else {
        overview.step_range_choices = step_range_choices(*timeline);
        steady = steady_table(overview, stop);
      }
    });
    code.emplace(overview);
    work.empty() ? account_for_host(overview, *code)
                 : account_for_gpus(overview, std::move(work), *code, stop);
  }
  const OpTable& table = steady ? *steady : analysed->table;
  // Faster kernels gain nothing while the GPU mostly waits for the host.
  const TimeSplit split =
      overview.gpus.empty() ? TimeSplit() : overview.gpus[overview.busiest_gpu].focus.split;
  const bool mostly_waits =
      split.idle / 2 > split.busy() && analysed->totals.of(Kind::Api).count > 0;
  for (Finding& finding : table_findings(*analysed, table, overview.focus)) {
    const bool is_dominant = finding.code == FindingCode::DominantOp;
    if (is_dominant && mostly_waits) continue;
    if (is_dominant && code) locate_dominant_op(finding, overview, *code);
    overview.findings.push_back(std::move(finding));
  }
  if (gpu_work_is_missing(overview)) drop_findings_of_idle_time(overview.findings);
  if (is_graph_capture(*analysed)) overview.findings.clear();
  rank_findings(overview.findings);
  for (Finding& finding : overview.findings)
    finding.advice = in_terms_of(overview.run(), finding.advice);
  name_layers(overview);
  overview.classes = time_by_class(analysed->table);
  overview.limits = limits_of(overview, step_range);
  std::tie(overview.bound, overview.headline) = headline_of(overview, table);
  if (const std::string stalls = code ? code->stalls_at_the_ends() : ""; !stalls.empty())
    overview.headline = stalls + "In the steps: " + overview.headline;
  return overview;
}

}  // namespace warpsight
