#include "storage/import/nsight/run_draft.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "storage/import/core/nvtx_name.h"

namespace warpsight::nsight {

std::string RunDraft::name(MaybeInteger string_id) {
  if (const auto text = tables_.string(string_id)) return valid_utf8(*text);
  std::string name = string_id ? "(no name " + std::to_string(*string_id) + ')' : "(no name)";
  if (missing_names_.insert(string_id).second)
    run().diagnostics.add(DiagnosticCode::Repaired, "Names are missing from the database", name);
  return name;
}

std::int64_t RunDraft::device(std::int64_t pid, std::int64_t in_process) const {
  const auto found = devices_.find({pid, in_process});
  return found == devices_.end() ? in_process : found->second;
}

EventTemplate RunDraft::nvtx_event(ThreadId thread, std::string_view text,
                                   std::string_view domain) {
  const NvtxName parts = split_nvtx_name(text.empty() ? "(no name)" : text);
  const auto describe = [&] {
    ArgsWriter args;
    parts.write_args(args);
    if (!domain.empty()) args.text("domain", domain);
    return gpu_.describe(thread, gpu_.builder().symbol_id(parts.name, "nvtx", Kind::Range), args);
  };
  // Few ranges share those.
  if (!parts.input_op_ids.empty()) return describe();

  const std::array<std::size_t, 2> head = {
      parts.name.size() << 2 | (parts.sequence ? 2U : 0U) | (parts.op_id ? 1U : 0U), domain.size()};
  const std::size_t size = sizeof head + parts.name.size() + domain.size() + parts.sizes.size();
  if (nvtx_key_.size() < size) nvtx_key_.resize(size);
  char* out = nvtx_key_.data();
  for (const std::string_view piece : {key_bytes(head), parts.name, domain, parts.sizes})
    out = std::ranges::copy(piece, out).out;
  EventTemplate event = nvtx_events_.get({nvtx_key_.data(), size}, describe);
  event.thread = thread;
  OwnValues& ids = event.arguments.own;
  ids.count = 0;
  if (parts.sequence) ids.push_back(*parts.sequence);
  if (parts.op_id) ids.push_back(*parts.op_id);
  return event;
}

// This runs for every row, so a plain event skips the cases that GpuBuilder::add() has.
void RunDraft::add(const EventTemplate& event, const Rows& row, int start,
                   std::uint32_t correlation) {
  RunBuilder& builder = gpu_.builder();
  const Nanos begin = row.number_or(start, 0);
  const Nanos end = row.number_or(start + 1, 0);
  const OwnValues& own = event.arguments.own;
  if (!row.is_integer(start) || !row.is_integer(start + 1) || !is_time(begin) || !is_time(end) ||
      event.flags != 0 || !builder.keeps_all() || (event.has_correlation && own.count != 1))
    return add(event, row.number(start), row.number(start + 1), correlation);
  const std::int64_t id = correlation;
  builder.add({.thread = event.thread,
               .symbol = event.symbol,
               .start = begin,
               .duration = end - begin,
               .args = builder.args().add(event.arguments.set,
                                          event.has_correlation ? std::span(&id, 1) : own.span()),
               .correlation = correlation,
               .scope = event.scope});
}

Run RunDraft::finish(Progress& progress) && {
  if (gpu_.builder().is_empty()) {
    run().diagnostics.add(DiagnosticCode::Dropped,
                          "The database holds no CUDA, NVTX or system calls; check that the "
                          "program used the GPU and that the profiler traced CUDA");
  }
  return std::move(gpu_).finish(progress);
}

}  // namespace warpsight::nsight
