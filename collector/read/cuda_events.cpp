#include "collector/read/cuda_events.h"

#include <unordered_map>

#include <fmt/format.h>

#include "analysis/names/short_name.h"
#include "storage/import/nsight/cupti_names.h"

namespace warpsight::spool {
namespace {

std::string triple(const std::array<std::uint32_t, 3>& sizes) {
  return fmt::format("[{}, {}, {}]", sizes[0], sizes[1], sizes[2]);
}

// Names and arguments are those of PyTorch's traces and of the Nsight importer, so that they
// compare.
class CudaReader {
 public:
  CudaReader(const SurveyedProcess& process, const SurveyedStream& stream, RunDraft& draft)
      : process_(process), stream_(stream), draft_(draft) {}

  void read(Record record) {
    const Header header = record.header;
    if (header.type == Type::Call || header.type == Type::Overhead) {
      const auto call = record.take<Call>();
      const Look& look = look_of(header, Call{.tid = call.tid, .result = call.result}, {},
                                 [&] { return look_of_call(header, call); });
      add(look, call.start, call.end, call.correlation);
    } else if (header.type >= Type::Kernel && header.type <= Type::Sync) {
      const auto work = record.take<Work>();
      const Work place{.device = work.device, .context = work.context, .stream = work.stream};
      const Look& look =
          look_of(header, place, record.body, [&] { return look_of_work(record, work); });
      add(look, work.start, work.end, work.correlation);
    }
  }

 private:
  // All of an event but its times and its correlation id. Millions of events share a few.
  struct Look {
    ThreadId thread{};
    SymbolId symbol{};
    ArgSetId arguments{};
  };

  template <class Place, class Make>
  const Look& look_of(const Header& header, const Place& place, std::string_view details,
                      const Make& make) {
    key_.assign(reinterpret_cast<const char*>(&header), sizeof header)
        .append(reinterpret_cast<const char*>(&place), sizeof place)
        .append(details);
    forget_if_full(looks_);
    const auto [entry, is_new] = looks_.try_emplace(key_);
    if (is_new) entry->second = make();
    return entry->second;
  }

  ArgSetId set_of(ArgsWriter& args) { return draft_.builder().arguments(args).set; }

  Look look_of_call(const Header& header, const Call& call) {
    SpillingBuilder& builder = draft_.builder();
    const ThreadId thread =
        call.tid == 0 ? draft_.no_thread() : draft_.host_thread(process_, call.tid);
    if (header.type == Type::Overhead)
      return {thread,
              builder.symbol_id(nsight::overhead_name(header.value), "overhead", Kind::Overhead)};
    const std::string text = stream_.name(header.value);
    const std::string_view name = nsight::plain_call_name(text);
    ArgsWriter args;
    args.id("correlation", 0);
    if (call.result != 0) args.number("return value", static_cast<std::uint32_t>(call.result));
    return {thread,
            builder.symbol_id(name, name.starts_with("cuda") ? "cuda_runtime" : "cuda_driver",
                              Kind::Api),
            set_of(args)};
  }

  std::int64_t gpu_numbered(std::uint32_t in_process) const {
    const auto found = process_.devices.find(in_process);
    return found == process_.devices.end() ? in_process : found->second.index;
  }

  std::int64_t gpu_of(const Work& work) const {
    if (work.device != kNone) return gpu_numbered(work.device);
    const auto found = process_.devices_of_contexts.find(work.context);
    return gpu_numbered(found == process_.devices_of_contexts.end() ? 0 : found->second);
  }

  Look look_of_work(Record record, const Work& work) {
    const std::int64_t gpu = gpu_of(work);
    ArgsWriter args;
    args.number("device", gpu).number("context", work.context);
    args.number("stream", static_cast<std::int32_t>(work.stream)).id("correlation", 0);
    const Header& header = record.header;
    const auto green = process_.sms_of_green_contexts.find(work.context);
    if (header.type == Type::Kernel && green != process_.sms_of_green_contexts.end())
      args.number("green context SMs", static_cast<std::uint32_t>(green->second));
    const SymbolId symbol =
        header.type == Type::Kernel ? describe_kernel(header, record.take<Kernel>(), args)
        : header.type == Type::Sync
            ? draft_.builder().symbol_id(nsight::sync_name(header.value), "cuda_sync", Kind::Sync)
            : describe_transfer(header, record.take<Transfer>(), args);
    return {draft_.gpu_stream(process_, gpu, work.context, work.stream), symbol, set_of(args)};
  }

  SymbolId describe_kernel(const Header& header, const Kernel& kernel, ArgsWriter& args) {
    args.json("grid", triple(kernel.grid)).json("block", triple(kernel.block));
    if (kernel.cluster[0] > 0) args.json("cluster", triple(kernel.cluster));
    args.number("registers per thread", kernel.registers);
    args.number("shared memory", std::int64_t{kernel.static_shared} + kernel.dynamic_shared);
    if (kernel.local_memory > 0) args.number("local memory per thread", kernel.local_memory);
    if (kernel.graph > 0) args.number("graph id", kernel.graph);
    const std::string name = stream_.name(header.value);
    return draft_.builder().symbol_id(name.empty() ? "(no name)" : demangle(name), "kernel",
                                      Kind::Kernel);
  }

  SymbolId describe_transfer(const Header& header, const Transfer& transfer, ArgsWriter& args) {
    args.json("bytes", std::to_string(transfer.bytes));
    if (transfer.graph > 0) args.number("graph id", transfer.graph);
    if (transfer.from_device != kNone) {
      args.number("fromDevice", gpu_numbered(transfer.from_device));
      args.number("toDevice", gpu_numbered(transfer.to_device));
    }
    if (header.type == Type::Memset)
      return draft_.builder().symbol_id(nsight::memset_name(transfer.destination_kind),
                                        "gpu_memset", Kind::Memset);
    return draft_.builder().symbol_id(
        nsight::memcpy_name(transfer.copy_kind, transfer.source_kind, transfer.destination_kind),
        "gpu_memcpy", Kind::Memcpy);
  }

  void add(const Look& look, std::uint64_t start, std::uint64_t end, std::uint32_t correlation) {
    EventRecord event{.thread = look.thread,
                      .symbol = look.symbol,
                      .correlation = correlation,
                      .scope = process_.record.serial};
    if (start == 0 || end < start || end - start > kMaxDuration) {
      event.flags = kUntimed;
      draft_.diagnostics().add(DiagnosticCode::Untimed,
                               "Events have no time; they count as calls only",
                               draft_.builder().name(look.symbol));
    } else {
      event.start = process_.cupti_clock.at(start);
      event.duration = static_cast<Nanos>(end - start);
    }
    draft_.add(event, {look.arguments, {{correlation}, 1}});
  }

  const SurveyedProcess& process_;
  const SurveyedStream& stream_;
  RunDraft& draft_;
  std::unordered_map<std::string, Look> looks_;
  std::string key_;
};

}  // namespace

void read_cuda_events(const SurveyedProcess& process, RunDraft& draft, const Progress& progress) {
  for (const SurveyedStream& stream : process.streams) {
    if (!stream.has_cupti_records) continue;
    CudaReader reader(process, stream, draft);
    StreamCursor cursor(*stream.bytes);
    for (std::size_t count = 0; const std::optional<Record> record = cursor.next(); ++count) {
      if (count % 65536 == 0) progress.check();
      reader.read(*record);
    }
  }
  if (process.cupti_may_hold_records) {
    draft.diagnostics().add(DiagnosticCode::Truncated,
                            "Processes ended before CUPTI had handed everything over, so their "
                            "last CUDA calls and GPU work may be missing",
                            "pid " + std::to_string(process.record.pid));
  }
}

}  // namespace warpsight::spool
