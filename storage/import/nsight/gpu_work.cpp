#include "storage/import/nsight/gpu_work.h"

#include <map>

#include <fmt/format.h>

#include "storage/import/nsight/cupti_names.h"

namespace warpsight::nsight {
namespace {

// Every query begins with these columns.
enum Common { kStart, kEnd, kProcess, kDevice, kContext, kStream, kCorrelation, kOwn };
constexpr std::array<std::string_view, kOwn> kCommonColumns = {
    "start", "end", "globalPid", "deviceId", "contextId", "streamId", "correlationId"};

class GpuWorkReader {
 public:
  GpuWorkReader(Recording& recording, Tool tool) : recording_(recording), tool_(tool) {}

  void read_kernels(std::string_view table) {
    enum { kName = kOwn, kGrid, kBlock = kGrid + 3, kRegisters = kBlock + 3, kStatic, kDynamic };
    enum { kLocal = kDynamic + 1, kGraph, kCluster };
    Memo<SymbolId> symbols;
    Rows rows = select(table, "demangledName|mangledName|shortName|name", "gridX", "gridY", "gridZ",
                       "blockX", "blockY", "blockZ", "registersPerThread", "staticSharedMemory",
                       "dynamicSharedMemory", "localMemoryPerThread", "graphId", "clusterX",
                       "clusterY", "clusterZ");
    while (rows.next()) {
      const SymbolId symbol = symbols.get(rows.number_or(kName, kUnknown), [&] {
        return symbol_id(recording_.name(rows.number(kName)), "kernel", Kind::Kernel);
      });
      add<kCluster + 3>(rows, symbol, [&](ArgsWriter& args) {
        write_triple(args, "grid", rows, kGrid);
        write_triple(args, "block", rows, kBlock);
        if (rows.number_or(kCluster, 0) > 0) write_triple(args, "cluster", rows, kCluster);
        write(args, "registers per thread", rows.number(kRegisters));
        if (rows.number(kStatic) && rows.number(kDynamic)) {
          // The sizes have 32 bits. Reading them so keeps the sum from overflowing.
          args.number("shared memory",
                      unsigned_32(*rows.number(kStatic)) + unsigned_32(*rows.number(kDynamic)));
        }
        if (rows.number_or(kLocal, 0) > 0)
          write(args, "local memory per thread", rows.number(kLocal));
        if (rows.number_or(kGraph, 0) > 0) write(args, "graph id", rows.number(kGraph));
      });
    }
  }

  void read_copies(std::string_view table) {
    enum { kBytes = kOwn, kKind, kSource, kDestination, kFromDevice, kToDevice };
    constexpr std::int64_t kPeerToPeer = 10;
    Memo<SymbolId> symbols;
    Rows rows =
        select(table, "bytes", "copyKind", "srcKind", "dstKind", "srcDeviceId", "dstDeviceId");
    while (rows.next()) {
      const std::array kinds = {rows.number_or(kKind, 0), memory_kind(rows.number(kSource)),
                                memory_kind(rows.number(kDestination))};
      const SymbolId symbol = symbols.get(kinds, [&] {
        return symbol_id(memcpy_name(kinds[0], kinds[1], kinds[2]), "gpu_memcpy", Kind::Memcpy);
      });
      add<kToDevice + 1>(rows, symbol, [&](ArgsWriter& args) {
        write(args, "bytes", rows.number(kBytes));
        if (kinds[0] != kPeerToPeer) return;
        write(args, "fromDevice", rows.number(kFromDevice));
        write(args, "toDevice", rows.number(kToDevice));
      });
    }
  }

  void read_memsets() {
    enum { kBytes = kOwn, kMemory };
    Memo<SymbolId> symbols;
    for (Rows rows = select("MEMSET", "bytes", "memKind|memoryKind"); rows.next();) {
      const std::int64_t memory = memory_kind(rows.number(kMemory));
      const SymbolId symbol = symbols.get(
          memory, [&] { return symbol_id(memset_name(memory), "gpu_memset", Kind::Memset); });
      add<kMemory>(rows, symbol,
                   [&](ArgsWriter& args) { write(args, "bytes", rows.number(kBytes)); });
    }
  }

  // Unless asked for its nodes, the tools record only when a whole graph starts and ends.
  void read_graphs() {
    for (Rows rows = select("GRAPH_TRACE", "graphId"); rows.next();) {
      const std::string name = fmt::format("CUDA graph {}", rows.number_or(kOwn, 0));
      add<kOwn + 1>(rows, symbol_id(name, "cuda_graph", Kind::Kernel),
                    [&](ArgsWriter& args) { write(args, "graph id", rows.number(kOwn)); });
      recording_.run().diagnostics.add(
          DiagnosticCode::Note,
          "CUDA graphs were traced whole, so each counts as one kernel, gaps included; nsys "
          "profile --cuda-graph-trace=node shows their kernels",
          name);
    }
  }

  void read_synchronisation() {
    Memo<SymbolId> symbols;
    for (Rows rows = select("SYNCHRONIZATION", "syncType|type"); rows.next();) {
      const std::int64_t type = rows.number_or(kOwn, 0);
      const SymbolId symbol =
          symbols.get(type, [&] { return symbol_id(sync_name(type), "cuda_sync", Kind::Sync); });
      // CUPTI gives these no device, and Nsight Systems then writes 0 for every GPU.
      const auto known = devices_of_contexts_.find(context_of(rows));
      const bool is_known = known != devices_of_contexts_.end();
      add_on<kOwn>(is_known ? known->second : rows.number_or(kDevice, 0), rows, symbol,
                   [](ArgsWriter&) {});
    }
  }

  void read_contexts(std::string_view table) {
    Rows rows = recording_.tables().select(table, {"processId", "contextId", "deviceId"});
    while (rows.next()) {
      devices_of_contexts_[{rows.number_or(0, kUnknown), rows.number_or(1, kUnknown)}] =
          rows.number_or(2, 0);
    }
  }

 private:
  using Context = std::pair<std::int64_t, std::int64_t>;

  static std::int64_t unsigned_32(std::int64_t value) { return value & 0xFFFFFFFF; }
  static Context context_of(const Rows& rows) {
    return {pid_in(rows.number(kProcess)), rows.number_or(kContext, kUnknown)};
  }
  static void write(ArgsWriter& args, std::string_view key, std::optional<std::int64_t> value) {
    if (value) args.number(key, *value);
  }
  static void write_triple(ArgsWriter& args, std::string_view key, const Rows& rows, int first) {
    const std::array values = {rows.number(first), rows.number(first + 1), rows.number(first + 2)};
    if (!values[0] || !values[1] || !values[2]) return;
    args.json(key, fmt::format("[{}, {}, {}]", *values[0], *values[1], *values[2]));
  }

  template <class... Columns>
  Rows select(std::string_view table, Columns... own) {
    argument_sets_ = {};
    const auto& [start, end, process, device, context, stream, correlation] = kCommonColumns;
    return recording_.tables().select(
        "CUPTI_ACTIVITY_KIND_" + std::string(table),
        {start, end, process, device, context, stream, correlation, own...});
  }

  SymbolId symbol_id(std::string_view name, std::string_view category, Kind kind) {
    return recording_.builder().symbol_id(name, category, kind);
  }

  // Nsight Systems numbers the kinds of memory from 0, CUPTI and nvprof from 1.
  std::int64_t memory_kind(std::optional<std::int64_t> stored) const {
    return !stored ? 0 : tool_ == Tool::Nsys ? unsigned_32(*stored) + 1 : *stored;
  }

  template <int ColumnCount, class WriteArgs>
  void add(const Rows& rows, SymbolId symbol, const WriteArgs& write_args) {
    const std::int64_t device = rows.number_or(kDevice, 0);
    devices_of_contexts_[context_of(rows)] = device;
    add_on<ColumnCount>(device, rows, symbol, write_args);
  }

  // `write_args` runs once for each combination of the row's first ColumnCount columns.
  template <int ColumnCount, class WriteArgs>
  void add_on(std::int64_t device_in_process, const Rows& rows, SymbolId symbol,
              const WriteArgs& write_args) {
    const std::int64_t pid = pid_in(rows.number(kProcess));
    const std::int64_t device = recording_.device(pid, device_in_process);
    // "No stream" is -1 in nvprof, and the same 32 bits unsigned in Nsight Systems.
    const std::int64_t stream = static_cast<std::int32_t>(rows.number_or(kStream, kUnknown));
    const std::int64_t correlation = unsigned_32(rows.number_or(kCorrelation, 0));

    std::array<std::int64_t, std::size_t{ColumnCount}> key = {
        device, rows.number_or(kContext, kUnknown), stream, correlation != 0};
    for (int column = kOwn; column < ColumnCount; ++column) {
      key[static_cast<std::size_t>(column)] = rows.number_or(column, kUnknown);
    }
    ArgsStore& store = recording_.builder().args();
    const ArgSetId set = argument_sets_.get(key, [&] {
      ArgsWriter args;
      args.number("device", device);
      write(args, "context", rows.number(kContext));
      args.number("stream", stream);
      if (correlation != 0) args.id("correlation", 0);
      write_args(args);
      return store.set_of(args.store(store));
    });

    EventRecord event{.thread = recording_.stream(pid, device, stream), .symbol = symbol};
    recording_.correlate(event, pid, correlation);
    recording_.add(event, rows.number(kStart), rows.number(kEnd), set,
                   {&correlation, correlation != 0 ? 1U : 0U});
  }

  Recording& recording_;
  Tool tool_;
  Memo<ArgSetId> argument_sets_;  // Of the current table.
  std::map<Context, std::int64_t> devices_of_contexts_;
};

}  // namespace

void read_gpu_work(Recording& recording, Tool tool) {
  GpuWorkReader reader(recording, tool);
  reader.read_contexts(tool == Tool::Nsys ? "TARGET_INFO_CUDA_CONTEXT_INFO"
                                          : "CUPTI_ACTIVITY_KIND_CONTEXT");
  for (const char* table : {"KERNEL", "CONCURRENT_KERNEL", "CDP_KERNEL"})
    reader.read_kernels(table);
  for (const char* table : {"MEMCPY", "MEMCPY2"}) reader.read_copies(table);
  reader.read_memsets();
  reader.read_graphs();
  reader.read_synchronisation();
}

}  // namespace warpsight::nsight
