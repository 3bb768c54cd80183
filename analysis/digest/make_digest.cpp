#include "analysis/digest/make_digest.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "analysis/findings/late_rank_cause.h"
#include "analysis/index/gpu_activity.h"
#include "analysis/ranks/job.h"
#include "analysis/run/digest.h"
#include "analysis/run/run_state.h"
#include "analysis/tables/foreign_rows.h"
#include "base/error.h"
#include "base/statistics.h"
#include "storage/model/memory_snapshot.h"

namespace warpsight {
namespace {

// Each step, and the times before, between and after them.
std::vector<Interval> stretches_of(const Steps& steps, Nanos wall) {
  std::vector<Interval> spans;
  Nanos reached = 0;
  const auto extend_to = [&](Nanos end) {
    if (end > reached) spans.push_back({std::exchange(reached, end), end});
  };
  for (const Step& step : steps.all) {
    extend_to(step.window.begin);
    extend_to(step.window.end);
  }
  extend_to(wall);
  return spans;
}

std::vector<Digest::Stretch> divided_stretches(const Overview& overview) {
  std::vector<GpuWork> gpus = work_by_gpu(*overview.analysed, overview.steps);
  drop_idle_gpus(gpus, overview.focus.windows);
  const auto host = gpus.empty() ? host_layers(*overview.analysed, overview.steps) : nullptr;
  std::vector<Digest::Stretch> stretches;
  if (gpus.empty() && !host) return stretches;
  for (const Interval span : stretches_of(overview.steps, wall_of(overview.run()))) {
    std::vector<Nanos> sums;
    const auto add = [&sums](const std::vector<TimePart>& parts) {
      sums.resize(parts.size());
      for (std::size_t i = 0; i < parts.size(); ++i) sums[i] += parts[i].time;
    };
    if (host) add(parts_of(account_for(*host, {span})));
    for (const GpuWork& gpu : gpus) add(parts_of(account_for(gpu, {span})));
    for (Nanos& sum : sums) sum /= std::max<Nanos>(1, std::ssize(gpus));
    stretches.push_back({span, std::move(sums)});
  }
  return stretches;
}

// A reader of many digests keeps only the first rows of each.
std::vector<SummaryRow> largest_rows_first(const OpTable& table) {
  std::vector<SummaryRow> rows(table.rows.begin(), table.rows.end());
  std::ranges::stable_sort(rows, std::greater(), [&table](const SummaryRow& row) {
    const double of_host = share_of(row.cpu_self.value_or(0), table.cpu_self.value_or(0));
    return std::pair(
        row.kind != Kind::Python,
        std::max(share_of(row.gpu_self.value_or(0), table.gpu_time.value_or(0)), of_host));
  });
  return rows;
}

std::vector<Digest::StepRow> step_rows_of(const Overview& overview,
                                          const std::vector<SummaryRow>& rows,
                                          const std::stop_token& stop) {
  const Steps& steps = overview.steps;
  std::vector<Digest::StepRow> step_rows(rows.size());
  const std::optional<Interval> launches = steps.steady_extent(&Step::launches);
  if (!launches) return step_rows;
  const OpTable steady =
      op_table(overview.run(), TableSpec{.window = steps.events_of({.launches = *launches})}, stop);
  const auto count = static_cast<Nanos>(steps.steady_count);
  std::map<std::pair<Kind, std::string_view>, Digest::StepRow> by_name;
  for (const OpRow& row : steady.rows) {
    by_name[{row.kind, row.name}] = {share_of(row.calls.value_or(0), count),
                                     (row.cpu_self.value_or(0) + count / 2) / count,
                                     (row.gpu_self.value_or(0) + count / 2) / count};
  }
  for (std::size_t i = 0; i < rows.size(); ++i)
    step_rows[i] = by_name[{rows[i].kind, rows[i].name}];
  return step_rows;
}

// A finding has a twentieth of the focus at stake, and blames only code that holds half of that.
std::vector<std::pair<CodeKey, CodeTime>> larger_code(const Overview& overview) {
  std::vector<std::pair<CodeKey, CodeTime>> code;
  if (!knows_python(*overview.run().timeline)) return code;
  for (const auto& [key, time] : code_that_delays(overview)) {
    if (time.time >= static_cast<double>(overview.focus.total) / 200)
      code.emplace_back(CodeKey{interned(key.file), interned(key.function), key.line}, time);
  }
  return code;
}

Overview without_events(Overview overview) {
  overview.analysed = nullptr;
  overview.steps = {};
  overview.step_range_choices.clear();
  for (GpuOverview& gpu : overview.gpus) gpu.gaps = {};
  for (Finding& finding : overview.findings) {
    finding.events.clear();
    finding.when.reset();
  }
  return overview;
}

// A list of every rank in each rank's metadata would be most of a large job.
std::vector<JsonMember> short_metadata(const Run& run) {
  constexpr std::size_t kLongest = 1000;
  std::vector<JsonMember> kept;
  for (const JsonMember& member : run.metadata) {
    if (member.key != "distributedInfo" && member.json.size() <= kLongest) kept.push_back(member);
  }
  if (const std::optional<std::int64_t> size = world_size(run))
    kept.push_back({"distributedInfo", json_object({{"world_size", std::to_string(*size)}})});
  return kept;
}

std::vector<Device> used_devices(const Run& run) {
  const std::vector<ProcessId> gpus = gpus_of(*run.timeline);
  std::vector<Device> devices = run.devices;
  std::erase_if(devices, [&](const Device& device) {
    return !gpus.empty() && std::ranges::none_of(gpus, [&](ProcessId gpu) {
      return run.timeline->processes[index_of(gpu)].device == device.index;
    });
  });
  return devices;
}

}  // namespace

RunPtr make_digest(const AnalysedRunPtr& analysed, const DigestRequest& request,
                   const std::stop_token& stop) {
  const Run& run = *analysed->run;
  if (run.digest) return analysed->run;
  if (!run.timeline || is_sampled_profile(run))
    throw Error(run.source + ": it has no timeline of events, so there is nothing to digest");
  if (run.format == kSnapshotFormat)
    throw Error(run.source + ": it is a memory snapshot, and a digest keeps only times");
  const Timeline& timeline = *run.timeline;
  Overview overview = overview_of(analysed, request.step_range, stop);
  if (!request.step_range.empty() && overview.steps.all.empty())
    throw Error(run.source + ": it has no range called or matching '" + request.step_range +
                "' to take as a step");
  Run reduced{run.label, run.source, std::string(kDigestFormat), run.rank};
  reduced.summary = {largest_rows_first(analysed->table), analysed->table.cpu_self,
                     analysed->table.gpu_time};
  reduced.devices = used_devices(run);
  reduced.metadata = short_metadata(run);
  reduced.diagnostics = run.diagnostics;
  Digest digest{
      .host = request.host,
      .trace = request.trace,
      .origin = timeline.origin,
      .checksum = checksum_of_times(timeline),
      .totals = analysed->totals,
      .set_up = analysed->host->set_up.total(),
      .gpus = gpus_of(timeline).size(),
      .is_graph_capture = is_graph_capture(*analysed),
      .step_range = request.step_range,
      .steps = overview.steps,
      .stretches = divided_stretches(overview),
      .step_rows = step_rows_of(overview, reduced.summary.rows, stop),
      .calls = {collective_calls(timeline, Side::Gpu), collective_calls(timeline, Side::Host)},
      .code = larger_code(overview)};
  digest.steps.thread.reset();
  for (CollectiveCalls& side : digest.calls) {
    for (CollectiveCalls::Call& call : side.calls) call.event = kNoEvent;
  }
  digest.overview = std::make_shared<const Overview>(without_events(std::move(overview)));
  reduced.digest = std::make_shared<const Digest>(std::move(digest));
  return std::make_shared<const Run>(std::move(reduced));
}

}  // namespace warpsight
