#include "storage/import/nsight/host_calls.h"

#include "storage/import/core/nvtx_name.h"
#include "storage/import/nsight/cupti_names.h"

namespace warpsight::nsight {

SymbolId ApiCalls::symbol(std::string_view name) {
  const bool is_driver = name.starts_with("cu") && !name.starts_with("cuda");
  return recording_.builder().symbol_id(plain_call_name(name),
                                        is_driver ? "cuda_driver" : "cuda_runtime", Kind::Api);
}

void ApiCalls::add(const ApiCall& call) {
  EventRecord event{.thread = recording_.host_thread(call.pid, call.tid), .symbol = call.symbol};
  recording_.correlate(event, call.pid, call.correlation);
  ArgsStore& store = recording_.builder().args();
  const ArgSetId set = argument_sets_.get(call.result, [&] {
    ArgsWriter args;
    args.id("correlation", 0);
    if (call.result != 0) args.number("return value", call.result);
    return store.set_of(args.store(store));
  });
  recording_.add(event, call.start, call.end, set,
                 std::array{static_cast<std::int64_t>(event.correlation)});
}

EventRecord nvtx_event(Recording& recording, std::string_view text, std::string_view domain) {
  const NvtxName parts = split_nvtx_name(text.empty() ? "(no name)" : text);
  ArgsWriter args;
  parts.write_args(args);
  if (!domain.empty()) args.text("domain", domain);
  RunBuilder& builder = recording.builder();
  return {.symbol = builder.symbol_id(parts.name, "nvtx", Kind::Range),
          .args = args.store(builder.args())};
}

}  // namespace warpsight::nsight
