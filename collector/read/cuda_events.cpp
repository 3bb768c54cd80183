#include "collector/read/cuda_events.h"

#include "analysis/names/short_name.h"
#include "storage/build/cupti_names.h"
#include "storage/build/keyed_cache.h"

namespace warpsight::spool {
namespace {

class CudaReader {
 public:
  CudaReader(const SurveyedProcess& process, const SurveyedStream& stream, RunDraft& draft)
      : process_(process), stream_(stream), draft_(draft), gpu_(draft.gpu()) {}

  void read(Record record) {
    const Header header = record.header;
    if (header.type == Type::Call || header.type == Type::Overhead) {
      const auto call = record.take<Call>();
      add(header, call, Call{.tid = call.tid, .result = call.result}, {},
          [&] { return describe_call(header, call); });
    } else if (header.type >= Type::Kernel && header.type <= Type::Sync) {
      const auto work = record.take<Work>();
      add(header, work, Work{.device = work.device, .context = work.context, .stream = work.stream},
          record.body, [&] { return describe_work(record, work); });
    }
  }

 private:
  // `timeless` is `timed` without its times and its correlation id. `describe` runs once for each
  // combination of that, `header` and `details`.
  template <class CallOrWork, class Describe>
  void add(const Header& header, const CallOrWork& timed, const CallOrWork& timeless,
           std::string_view details, const Describe& describe) {
    key_.assign(key_bytes(header)).append(key_bytes(timeless)).append(details);
    forget_if_full(known_);
    const EventTemplate& event = known_.get(key_, [&] {
      EventTemplate made = describe();
      made.scope = process_.record.serial;
      return made;
    });
    if (timed.start == 0 || timed.end < timed.start || timed.end - timed.start > kMaxDuration)
      return gpu_.add(event, {}, {}, timed.correlation);
    const Nanos start = process_.cupti_clock.at(timed.start);
    const auto duration = static_cast<Nanos>(timed.end - timed.start);
    gpu_.add(event, start, duration, timed.correlation);
    draft_.extend_to({start, start + duration});
  }

  EventTemplate describe_call(const Header& header, const Call& call) {
    const ThreadId thread =
        call.tid == 0 ? draft_.no_thread() : draft_.host_thread(process_, call.tid);
    if (header.type == Type::Overhead)
      return {thread, gpu_.symbol(cupti::overhead_name(header.value), Kind::Overhead)};
    return gpu_.call(thread, stream_.name(header.value), static_cast<std::uint32_t>(call.result));
  }

  EventTemplate describe_work(Record record, const Work& work) {
    const Header header = record.header;
    const std::uint32_t pid = process_.record.pid;
    const StreamArgs place{gpu_of(work), work.context, static_cast<std::int32_t>(work.stream), 0};
    if (header.type == Type::Sync)
      return gpu_.work(pid, place, gpu_.symbol(cupti::sync_name(header.value), Kind::Sync));
    if (header.type == Type::Kernel) {
      const auto kernel = record.take<Kernel>();
      const std::string name = stream_.name(header.value);
      return gpu_.work(pid, place,
                       gpu_.symbol(name.empty() ? "(no name)" : demangle(name), Kind::Kernel),
                       launch_of(kernel, work.context), GraphNodeArgs{if_positive(kernel.graph)});
    }
    const auto transfer = record.take<Transfer>();
    const SymbolId symbol =
        header.type == Type::Memset
            ? gpu_.symbol(cupti::memset_name(transfer.destination_kind), Kind::Memset)
            : gpu_.symbol(cupti::memcpy_name(transfer.copy_kind, transfer.source_kind,
                                             transfer.destination_kind),
                          Kind::Memcpy);
    TransferArgs args{static_cast<std::int64_t>(transfer.bytes)};
    if (transfer.from_device != kNone) {
      args.from_device = gpu_numbered(transfer.from_device);
      args.to_device = gpu_numbered(transfer.to_device);
    }
    return gpu_.work(pid, place, symbol, args, GraphNodeArgs{if_positive(transfer.graph)});
  }

  LaunchArgs launch_of(const Kernel& kernel, std::uint32_t context) const {
    const auto list = [](const auto& sizes) { return IntegerList(sizes.begin(), sizes.end()); };
    LaunchArgs launch{.grid = list(kernel.grid),
                      .block = list(kernel.block),
                      .registers = kernel.registers,
                      .shared_memory = std::int64_t{kernel.static_shared} + kernel.dynamic_shared,
                      .local_memory = if_positive(kernel.local_memory)};
    if (kernel.cluster[0] > 0) launch.cluster = list(kernel.cluster);
    const auto green = process_.sms_of_green_contexts.find(context);
    if (green != process_.sms_of_green_contexts.end())
      launch.sms = static_cast<std::uint32_t>(green->second);
    return launch;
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

  const SurveyedProcess& process_;
  const SurveyedStream& stream_;
  RunDraft& draft_;
  GpuBuilder<SpillingBuilder>& gpu_;
  KeyedCache<EventTemplate> known_;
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
