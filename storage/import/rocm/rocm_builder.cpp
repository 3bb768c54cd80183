#include "storage/import/rocm/rocm_builder.h"

#include <algorithm>

#include <fmt/format.h>

#include "base/text.h"
#include "storage/import/core/device_names.h"
#include "storage/import/core/nvtx_name.h"
#include "storage/import/rocm/outputs.h"

namespace warpsight::rocm {
namespace {

MaybeInteger if_given(std::int64_t number) {
  return number >= 0 ? MaybeInteger(number) : std::nullopt;
}

LaunchArgs launch_of(const Dispatch& dispatch) {
  LaunchArgs launch{.registers = if_positive(dispatch.registers),
                    .shared_memory = if_given(dispatch.lds),
                    .local_memory = if_positive(dispatch.scratch)};
  if (std::ranges::min(dispatch.grid) <= 0 || std::ranges::min(dispatch.workgroup) <= 0)
    return launch;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    launch.grid.push_back((dispatch.grid[axis] - 1) / dispatch.workgroup[axis] + 1);
    launch.block.push_back(dispatch.workgroup[axis]);
  }
  return launch;
}

}  // namespace

std::string copy_name(std::string_view direction) {
  if (!contains(direction, "_TO_")) return "Memcpy";
  return fmt::format("Memcpy {}to{}", contains(direction, "HOST_TO") ? 'H' : 'D',
                     contains(direction, "TO_HOST") ? 'H' : 'D');
}

void RocmBuilder::add(const EventTemplate& event, const Span& span) {
  gpu_.add(event, span.start, duration_between(span.start, span.end),
           event.has_correlation ? static_cast<std::uint64_t>(span.correlation) : 0);
}

void RocmBuilder::add_call(ThreadId thread, std::string_view domain, std::string_view function,
                           std::string_view message, const Span& span) {
  if (domain.starts_with("MARKER_CORE")) {
    const NvtxName parts = split_nvtx_name(message.empty() ? function : message);
    ArgsWriter args;
    parts.write_args(args);
    EventTemplate range =
        gpu_.describe(thread, gpu_.builder().symbol_id(parts.name, "roctx", Kind::Range), args);
    if (function.starts_with("roctxMark")) range.flags = kInstant;
    if (function.starts_with("roctxRangeStart") || function.starts_with("roctxProcessRange"))
      range.flags = kAsync;
    return add(range, span);
  }
  key_.assign("a").append(key_bytes(thread)).append(domain).append(1, '\0').append(function);
  add(known_.get(key_,
                 [&] {
                   // rocprofiler-systems has the program's own functions in such tables too.
                   const bool is_api = contains(to_lower(domain), "_api") || domain.empty();
                   EventTemplate call = gpu_.call(thread, "", 0);
                   call.symbol = gpu_.builder().symbol_id(function, to_lower(domain),
                                                          is_api ? Kind::Api : Kind::Other);
                   return call;
                 }),
      span);
}

void RocmBuilder::add_kernel(std::string_view name, const Dispatch& dispatch, const Span& span) {
  key_.assign("k").append(key_bytes(dispatch)).append(name);
  add(known_.get(
          key_,
          [&] {
            // Older releases know only the hardware's queues.
            const StreamArgs place{
                dispatch.device, {}, dispatch.stream >= 0 ? dispatch.stream : dispatch.queue, 0};
            return gpu_.work(0, place, gpu_.symbol(without_descriptor_suffix(name), Kind::Kernel),
                             launch_of(dispatch));
          }),
      span);
}

void RocmBuilder::add_copy(std::string_view direction, const Copy& copy, const Span& span) {
  key_.assign("c").append(key_bytes(copy)).append(direction);
  add(known_.get(key_,
                 [&] {
                   const std::string name = copy_name(direction);
                   TransferArgs transfer{if_given(copy.bytes)};
                   if (name.ends_with("DtoD") && copy.source != copy.destination)
                     transfer = {transfer.bytes, copy.source, copy.destination};
                   const StreamArgs place{
                       name.ends_with("HtoD") ? copy.destination : copy.source, {}, copy.stream, 0};
                   return gpu_.work(0, place, gpu_.symbol(name, Kind::Memcpy), transfer);
                 }),
      span);
}

void RocmBuilder::add_counter(std::string_view kernel, std::int64_t dispatch, std::int64_t device,
                              std::string_view counter, double value) {
  std::vector<Metric>& metrics = run().metrics;
  key_.assign(key_bytes(dispatch)).append(counter);
  Metric& metric = metrics[metrics_.get(key_, [&] {
    metrics.push_back({.kernel = valid_utf8(without_descriptor_suffix(kernel)),
                       .launch = dispatch,
                       .device = std::to_string(device),
                       .name = valid_utf8(counter),
                       .value = 0});
    return metrics.size() - 1;
  })];
  metric.value = metric.value.value_or(0) + value;
  metric.text = fmt::format("{}", *metric.value);
}

void RocmBuilder::note_unread(std::string_view what, std::int64_t count) {
  if (count > 0)
    run().diagnostics.add(DiagnosticCode::Note,
                          "Records of this kind are not read: " + valid_utf8(what), {}, count);
}

Run RocmBuilder::finish(Progress& progress) && {
  if (gpu_.builder().is_empty() && !run().metrics.empty()) return std::move(run());
  if (gpu_.builder().is_empty()) run().diagnostics.add(DiagnosticCode::Dropped, kNoEvents);
  return std::move(gpu_).finish(progress);
}

}  // namespace warpsight::rocm
