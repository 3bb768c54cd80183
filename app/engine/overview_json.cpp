#include "app/engine/overview_json.h"

#include "analysis/findings/citations.h"
#include "app/engine/digest/digest_fields.h"

namespace warpsight {
namespace fields_of {

// A digest's fields of an overview, and what a digest leaves out.
struct StoredOverview {
  struct Gain {
    MaybeNanos own;
    MaybeNanos whole;
  };
  struct OfGpu {
    std::size_t process = 0;
    Nanos harmless_waits = 0;
  };

  Overview overview;
  Citations citations;
  std::vector<Gain> gains;  // By finding.
  std::vector<OfGpu> gpus;
};

template <class Io>
void fields(Io& io, StoredOverview::Gain& gain) {
  amount(io, "own_ns", gain.own);
  amount(io, "whole_ns", gain.whole);
  if (gain.own && !gain.whole) Reader::refuse("whole_ns");
}

template <class Io>
void fields(Io& io, StoredOverview::OfGpu& gpu) {
  io("process", gpu.process);
  amount(io, "harmless_waits_ns", gpu.harmless_waits);
}

// JSON has no infinity.
template <class Io>
void fields(Io& io, SpeedUp& speed_up) {
  std::optional<double> times;
  if (speed_up.times != kRemoved) times = speed_up.times;
  io("target", speed_up.target);
  io("times", times);
  if (Io::kReads) speed_up.times = times.value_or(kRemoved);
}

template <class Io>
void fields(Io& io, Suggestion& change) {
  io("title", change.title);
  amount(io, "gain_ns", change.gain);
  io("speed_ups", change.question.speed_ups);
  io("gpu_speed", change.question.gpu_speed);
  io("graphs", change.question.graphs);
  io("overlap", change.question.overlap);
  io("no_stragglers", change.question.no_stragglers);
  io("roofline", change.question.roofline);
}

template <class Io>
void fields(Io& io, StepFlops& step) {
  amount(io, "flops", step.flops);
  amount(io, "rate", step.rate);
  io("peak_share", step.peak_share);
  amount(io, "memory_share", step.memory_share);
  io("is_above_limit", step.is_above_limit);
  io("is_lower_bound", step.is_lower_bound);
  io("peak", step.peak);
}

template <class Io>
void fields(Io& io, CitedEvent& event) {
  io("name", event.name);
  fields(io, event.time);
}

template <class Io>
void fields(Io& io, CitedGap& gap) {
  io.named("cause", gap.cause, cause_code, kGapCauseCount);
  fields(io, gap.span);
  io("host_work", gap.host_work);
  amount(io, "host_work_ns", gap.part_of_host_work);
  io("next", gap.next);
}

template <class Io>
void fields(Io& io, Citations::OfFinding& finding) {
  io("events", finding.events);
}

template <class Io>
void fields(Io& io, Citations::OfGpu& gpu) {
  io("largest_gaps", gpu.largest_gaps);
}

template <class Io>
void fields(Io& io, StoredOverview& stored) {
  io("overview", stored.overview);
  io("steps", stored.overview.steps);
  io("changes", stored.overview.changes);
  amount(io, "graph_step_time_ns", stored.overview.graph_step_time);
  io("gains", stored.gains);
  io("gpus", stored.gpus);
  io("step_flops", stored.citations.flops);
  io("largest_gaps_in_focus", stored.citations.largest_gaps_in_focus);
  io("cited_by_findings", stored.citations.findings);
  io("cited_by_gpus", stored.citations.gpus);
}

}  // namespace fields_of

std::string overview_as_json(const Overview& overview) {
  fields_of::StoredOverview stored{overview, citations_of(overview)};
  for (const Finding& finding : overview.findings)
    stored.gains.push_back({finding.gain, finding.whole_gain});
  for (const GpuOverview& gpu : overview.gpus)
    stored.gpus.push_back({index_of(gpu.process), gpu.focus.harmless_waits});
  return fields_of::dumped(fields_of::Writer::written(stored));
}

Overview overview_from_json(std::string_view json, AnalysedRun analysed) {
  using fields_of::Reader;
  auto stored =
      fields_of::read_as<fields_of::StoredOverview>(fields_of::Json::parse(json, nullptr, false));
  Overview& overview = stored.overview;
  if (!fields_of::fits_steps(overview, overview.steps) ||
      overview.steps.all.size() != analysed.steps.all.size() ||
      overview.steps.mean != analysed.steps.mean)
    Reader::refuse("steps");
  if (stored.gains.size() != overview.findings.size() ||
      stored.citations.findings.size() != overview.findings.size())
    Reader::refuse("findings");
  if (stored.gpus.size() != overview.gpus.size() ||
      stored.citations.gpus.size() != overview.gpus.size())
    Reader::refuse("gpus");
  for (std::size_t i = 0; i < overview.findings.size(); ++i) {
    overview.findings[i].gain = stored.gains[i].own;
    overview.findings[i].whole_gain = stored.gains[i].whole;
  }
  for (std::size_t i = 0; i < overview.gpus.size(); ++i) {
    if (stored.gpus[i].process >= analysed.run->timeline->processes.size())
      Reader::refuse("process");
    overview.gpus[i].process = id_at<ProcessId>(stored.gpus[i].process);
    overview.gpus[i].focus.harmless_waits = stored.gpus[i].harmless_waits;
  }
  overview.citations = std::make_shared<const Citations>(std::move(stored.citations));
  overview.analysed = std::make_shared<const AnalysedRun>(std::move(analysed));
  return std::move(overview);
}

}  // namespace warpsight
