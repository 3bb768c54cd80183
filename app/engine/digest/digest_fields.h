#pragma once

#include <algorithm>
#include <array>
#include <cmath>

#include "analysis/findings/overview.h"
#include "analysis/run/digest.h"
#include "app/engine/fields/json_fields.h"
#include "storage/model/saved_tables.h"

// The keys of a digest's file, which docs/reference/digests.md describes. Released files must stay
// readable, so a new key is optional and an old one keeps its meaning.
namespace warpsight::fields_of {

// Over two years, and small enough that no figure can overflow by itself.
inline constexpr Nanos kLongestDigestedTime = Nanos{1} << 56;

// A time or a count that is not negative.
template <class Io>
void amount(Io& io, std::string_view key, std::int64_t& value) {
  io(key, value);
  if (Io::kReads && (value < 0 || value > kLongestDigestedTime)) Reader::refuse(key);
}
template <class Io>
void amount(Io& io, std::string_view key, std::optional<std::int64_t>& value) {
  io(key, value);
  if (Io::kReads && value && (value < 0 || value > kLongestDigestedTime)) Reader::refuse(key);
}
template <class Io>
void amount(Io& io, std::string_view key, double& value) {
  io(key, value);
  if (Io::kReads && (value < 0 || value > 1e36)) Reader::refuse(key);
}
template <class Io>
void amount(Io& io, std::string_view key, Occurrences& occurrences) {
  Nanos total = occurrences.total();
  amount(io, key, total);
  if (Io::kReads) occurrences.add_time(total);
}

// A moment or a difference.
template <class Io>
void signed_time(Io& io, std::string_view key, Nanos& value) {
  io(key, value);
  if (Io::kReads && (value < -kLongestDigestedTime || value > kLongestDigestedTime))
    Reader::refuse(key);
}

template <class Io>
void span_fields(Io& io, std::string_view start, std::string_view duration, Interval& span) {
  Nanos length = span.length();
  signed_time(io, start, span.begin);
  amount(io, duration, length);
  if (Io::kReads) span.end = span.begin + length;
}

template <class Io>
void shared_text(Io& io, std::string_view key, std::string_view& text) {
  std::string copy(text);
  io(key, copy);
  if (Io::kReads) text = interned(copy);
}

template <class Io>
void json_text(Io& io, std::string_view key, std::string& json) {
  io(key, json);
  if (Io::kReads && !Json::accept(json)) Reader::refuse(key);
}

template <class Io>
void fields(Io& io, Interval& span) {
  span_fields(io, "start_ns", "duration_ns", span);
}

template <class Io>
void fields(Io& io, Step& step) {
  signed_time(io, "number", step.number);
  io.named("state", step.state, state_name, index_of(StepState::Partial) + 1);
  span_fields(io, "start_ns", "duration_ns", step.span);
  span_fields(io, "launches_start_ns", "launches_ns", step.launches);
  span_fields(io, "window_start_ns", "time_ns", step.window);
  amount(io, "pause_ns", step.pause);
  amount(io, "waiting_ns", step.waiting);
  amount(io, "excess_ns", step.excess);
  amount(io, "gpu_time_ns", step.gpu_time);
  io.named("kind", step.load.kind, step_kind_name, index_of(StepKind::Mixed) + 1);
  amount(io, "batch", step.load.batch);
  amount(io, "tokens", step.load.tokens);
  amount(io, "context", step.context);
}

template <class Io>
void fields(Io& io, Steps& steps) {
  io.named("source", steps.source, source_code, index_of(StepSource::Repetition) + 1);
  io("how", steps.how);
  io("all", steps.all);
  io("is_chosen", steps.is_chosen);
  io("is_serving", steps.is_serving);
  signed_time(io, "earlier_work_end_ns", steps.earlier_work_end);
  io("unrecorded_work", steps.unrecorded_work);
  amount(io, "lost_share", steps.lost_share);
  if (!Io::kReads) return;
  const auto overlap = [](const Step& a, const Step& b) { return b.window.begin < a.window.end; };
  if (std::ranges::adjacent_find(steps.all, overlap) != steps.all.end()) Reader::refuse("steps");
  steps.sum_up();
}

template <class Io>
void fields(Io& io, Totals::OfKind& total) {
  amount(io, "count", total.count);
  io("ns", total.time);
}

template <class Io>
void fields(Io& io, Totals& totals) {
  amount(io, "events", totals.events);
  amount(io, "wall_ns", totals.wall);
  io("gpu_time_ns", totals.gpu_time);
  amount(io, "gpu_busy_ns", totals.gpu_busy);
  io("cpu_self_ns", totals.cpu_self);
  for (const Kind kind : kKinds) io(kind_name(kind), totals.kinds[index_of(kind)]);
}

inline std::string_view exchange_name(Exchange exchange) {
  constexpr std::array<std::string_view, 5> kNames = {"all_wait", "rooted", "send", "receive",
                                                      "unknown"};
  return kNames[index_of(exchange)];
}

template <class Io>
void fields(Io& io, CollectiveCalls::Operation& operation) {
  io("name", operation.name);
  io("group", operation.group);
  io("kind", operation.kind);
  io("peer", operation.peer);
  io.named("exchange", operation.exchange, exchange_name, index_of(Exchange::Unknown) + 1);
  io("is_numbered", operation.is_numbered);
}

template <class Io>
void fields(Io& io, CollectiveCalls::Call& call) {
  fields(io, call.span);
  signed_time(io, "issued_ns", call.issued);
  io("sequence", call.sequence);
  io("operation", call.operation);
}

template <class Io>
void fields(Io& io, CollectiveCalls& side) {
  io("operations", side.operations);
  io("calls", side.calls);
  for (const CollectiveCalls::Call& call : side.calls) {
    if (call.operation >= side.operations.size()) Reader::refuse("operation");
  }
}

template <class Io>
void fields(Io& io, std::pair<CodeKey, CodeTime>& code) {
  shared_text(io, "file", code.first.file);
  shared_text(io, "function", code.first.function);
  io("line", code.first.line);
  amount(io, "ns", code.second.time);
  amount(io, "waiting_ns", code.second.waiting);
  amount(io, "variance", code.second.variance);
  amount(io, "depth", code.second.depth);
}

template <class Io>
void fields(Io& io, SourceLine& line) {
  io("function", line.function);
  io("file", line.file);
  io("line", line.line);
}

template <class Io>
void fields(Io& io, Finding& finding) {
  constexpr std::size_t kCodes = index_of(FindingCode::GarbageCollection) + 1;
  io.named("code", finding.code, finding_code, kCodes);
  amount(io, "ns", finding.at_stake);
  amount(io, "out_of_ns", finding.out_of);
  io("title", finding.title);
  io("message", finding.evidence);
  io("advice", finding.advice);
  io("where", finding.where);
  io("layer", finding.layer);
  io("precedes_steps", finding.precedes_steps);
  // A finding with no other behind it names itself.
  FindingCode cause = finding.cause.value_or(finding.code);
  io.named("cause", cause, finding_code, kCodes);
  if (Io::kReads && cause != finding.code) finding.cause = cause;
}

template <class Io>
void fields(Io& io, TimeSplit& split) {
  amount(io, "compute_ns", split.compute);
  amount(io, "exposed_communication_ns", split.exposed_communication);
  amount(io, "exposed_copies_ns", split.exposed_copies);
  amount(io, "idle_ns", split.idle);
}

template <class Io>
void fields(Io& io, GpuAccount& account) {
  fields(io, account.split);
  for (const GapCause cause : IdRange<GapCause>{0, kGapCauseCount})
    amount(io, cause_code(cause), account.idle[index_of(cause)]);
}

template <class Io>
void fields(Io& io, GpuOverview::Idle& idle) {
  amount(io, "ns", idle.time);
  amount(io, "gaps", idle.gaps);
}

template <class Io>
void fields(Io& io, GpuOverview& gpu) {
  io("name", gpu.name);
  io("model", gpu.model);
  fields(io, gpu.span);
  fields(io, gpu.split);
  amount(io, "communication_ns", gpu.communication);
  for (const GapCause cause : IdRange<GapCause>{0, kGapCauseCount})
    io(cause_code(cause), gpu.idle_by_cause[index_of(cause)]);
  io("focus", gpu.focus);
  io("steps", gpu.steps);
}

// By HostPart.
inline constexpr std::array<std::string_view, kHostPartCount> kHostPartKeys = {
    "profiler_overhead", "garbage_collection", "data_loading",
    "compilation",       "communication",      "in_ops",
    "outside_ops"};

template <class Io>
void fields(Io& io, HostAccount& account) {
  for (std::size_t i = 0; i < kHostPartCount; ++i) amount(io, kHostPartKeys[i], account.parts[i]);
}

template <class Io>
void fields(Io& io, std::array<Nanos, kHostPartCount>& parts) {
  for (std::size_t i = 0; i < kHostPartCount; ++i) amount(io, kHostPartKeys[i], parts[i]);
}

template <class Io>
void fields(Io& io, ClassTime& total) {
  shared_text(io, "name", total.name);
  io("ns", total.time);
  io("calls", total.calls);
}

template <class Io>
void fields(Io& io, Overview& overview) {
  io("focus", overview.focus.windows);
  amount(io, "focus_ns", overview.focus.total);
  io("focus_steps", overview.focus.steps);
  io("focus_has_pauses", overview.focus.has_pauses);
  io.named("bound", overview.bound, bound_code, index_of(Bound::Unknown) + 1);
  io("headline", overview.headline);
  io("limits", overview.limits);
  io("findings", overview.findings);
  io("gpus", overview.gpus);
  io("busiest_gpu", overview.busiest_gpu);
  io("host", overview.host);
  io("host_steps", overview.host_steps);
  io("kernel_classes", overview.classes);
}

template <class Io>
void fields(Io& io, Digest::Stretch& stretch) {
  fields(io, stretch.span);
  io("parts_ns", stretch.parts);
}

template <class Io>
void fields(Io& io, Digest::StepRow& row) {
  amount(io, "calls", row.calls);
  signed_time(io, "cpu_self_ns", row.cpu_self);
  signed_time(io, "gpu_self_ns", row.gpu_self);
}

// The lists of an overview are read by step and by GPU.
inline bool fits_steps(const Overview& overview, const Steps& steps) {
  const auto has_each_step = [&](const GpuOverview& gpu) {
    return gpu.steps.size() == steps.all.size();
  };
  return std::ranges::all_of(overview.gpus, has_each_step) &&
         overview.busiest_gpu < std::max<std::size_t>(1, overview.gpus.size()) &&
         overview.focus.steps <= steps.all.size() &&
         (!overview.host ||
          (overview.gpus.empty() && overview.host_steps.size() == steps.all.size()));
}

template <class Io>
void fields(Io& io, Digest& digest) {
  io("host", digest.host);
  io("trace", digest.trace);
  io("origin_ns", digest.origin);
  io("checksum", digest.checksum);
  io("totals", digest.totals);
  amount(io, "set_up_ns", digest.set_up);
  io("gpus", digest.gpus);
  io("is_graph_capture", digest.is_graph_capture);
  io("step_range", digest.step_range);
  io("steps", digest.steps);
  io("stretches", digest.stretches);
  io("step_rows", digest.step_rows);
  io("gpu_collectives", digest.calls[index_of(Side::Gpu)]);
  io("host_collectives", digest.calls[index_of(Side::Host)]);
  io("code", digest.code);
  if constexpr (Io::kReads) {
    Overview overview;
    io("overview", overview);
    if (!is_time(digest.origin)) Reader::refuse("origin_ns");
    if (!digest.totals.wall && !digest.steps.all.empty()) Reader::refuse("wall_ns");
    if (!fits_steps(overview, digest.steps)) Reader::refuse("overview");
    digest.overview = std::make_shared<const Overview>(std::move(overview));
  } else {
    io("overview", *digest.overview);
  }
}

template <class Io>
void fields(Io& io, SummaryRow& row) {
  io("name", row.name);
  io.named("kind", row.kind, kind_name, kKinds.size());
  for (const auto& [key, member] : kSummaryNumbers) io(key, row.*member);
}

template <class Io>
void fields(Io& io, Device& device) {
  io("index", device.index);
  io("name", device.name);
  json_text(io, "properties", device.properties);
}

template <class Io>
void fields(Io& io, JsonMember& member) {
  io("key", member.key);
  json_text(io, "json", member.json);
}

template <class Io>
void fields(Io& io, Diagnostic& diagnostic) {
  io.named("code", diagnostic.code, code_name, index_of(DiagnosticCode::Note) + 1);
  io("message", diagnostic.message);
  amount(io, "times", diagnostic.count);
  io("places", diagnostic.places);
}

// All but the digest itself, which a .warpsight file keeps apart.
template <class Io>
void fields(Io& io, Run& run) {
  io("label", run.label);
  io("rank", run.rank);
  io("rows", run.summary.rows);
  io("cpu_self_ns", run.summary.cpu_self);
  io("gpu_time_ns", run.summary.gpu_time);
  io("devices", run.devices);
  io("metadata", run.metadata);
  std::vector<Diagnostic> diagnostics = run.diagnostics.all();
  io("diagnostics", diagnostics);
  if (!Io::kReads) return;
  for (const Diagnostic& diagnostic : diagnostics) run.diagnostics.add(diagnostic);
}

}  // namespace warpsight::fields_of
