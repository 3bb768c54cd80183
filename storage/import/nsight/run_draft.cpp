#include "storage/import/nsight/run_draft.h"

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
  ArgsWriter args;
  parts.write_args(args);
  if (!domain.empty()) args.text("domain", domain);
  return gpu_.describe(thread, gpu_.builder().symbol_id(parts.name, "nvtx", Kind::Range), args);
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
