#include "storage/import/nsight/cuda_tables.h"

#include <algorithm>
#include <array>
#include <map>

#include <fmt/core.h>

#include "storage/build/cupti_names.h"
#include "storage/build/keyed_cache.h"
#include "storage/import/nsight/call_names.h"

namespace warpsight::nsight {
namespace {

// Ids and sizes have 32 bits, which nvprof stores as signed.
std::int64_t unsigned_32(std::int64_t value) {
  return value & 0xFFFFFFFF;
}

// `names` is one of the lists in call_names.h.
std::string call_with_id(std::string_view names, std::int64_t cbid, std::string_view prefix,
                         std::string_view api) {
  for (std::int64_t number = 1; !names.empty(); ++number) {
    const std::string_view word = names.substr(0, names.find(' '));
    if (number == cbid && word != "-") return std::string(prefix).append(word);
    names.remove_prefix(std::min(word.size() + 1, names.size()));
  }
  return fmt::format("{} call {}", api, cbid);
}

// Correlation ids can be matched within a process only if calls and work both name theirs.
bool all_name_their_process(const Tables& tables) {
  for (const char* table : {"CUPTI_ACTIVITY_KIND_KERNEL", "CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL",
                            "CUPTI_ACTIVITY_KIND_MEMCPY", "CUPTI_ACTIVITY_KIND_MEMSET"}) {
    if (tables.has(table) && !tables.has_column(table, "globalPid")) return false;
  }
  return tables.has_column("CUPTI_ACTIVITY_KIND_RUNTIME", "globalTid");
}

class CudaTableReader {
 public:
  CudaTableReader(RunDraft& draft, Tool tool)
      : draft_(draft),
        gpu_(draft.gpu()),
        tool_(tool),
        has_scopes_(all_name_their_process(draft.tables())) {}

  void read_calls(std::string_view table) {
    enum { kName = kProcess + 1, kResult, kThread };
    const auto describe = [&](const Rows& row) {
      const std::int64_t result = row.number_or(kResult, 0);
      if (tool_ == Tool::Nsys) {
        const ThreadId thread = gpu_.host_thread(pid_of(row), tid_in(row.number(kProcess)));
        return gpu_.call(thread, draft_.name(row.number(kName)), result);
      }
      const std::int64_t tid = row.number(kThread) ? unsigned_32(*row.number(kThread)) : kNoNumber;
      const std::int64_t cbid = row.number_or(kName, 0);
      return gpu_.call(gpu_.host_thread(row.number_or(kProcess, kNoNumber), tid),
                       table == "DRIVER"
                           ? call_with_id(kDriverCalls, cbid, "cu", "CUDA driver")
                           : call_with_id(kRuntimeCalls, cbid, "cuda", "CUDA runtime"),
                       result);
    };
    if (tool_ == Tool::Nsys) return read(table, describe, "globalTid", "nameId", "returnValue");
    read(table, describe, "processId", "cbid", "returnValue", "threadId");
  }

  void read_kernels(std::string_view table) {
    enum { kName = kOwn, kGrid, kBlock = kGrid + 3, kRegisters = kBlock + 3, kStatic, kDynamic };
    enum { kLocal = kDynamic + 1, kGraph, kCluster };
    const auto describe = [&](const Rows& row) {
      LaunchArgs launch{.grid = sizes_in(row, kGrid),
                        .block = sizes_in(row, kBlock),
                        .registers = row.number(kRegisters),
                        .local_memory = if_positive(row.number(kLocal))};
      if (row.number(kCluster) > 0) launch.cluster = sizes_in(row, kCluster);
      if (row.number(kStatic) && row.number(kDynamic))
        launch.shared_memory =
            unsigned_32(*row.number(kStatic)) + unsigned_32(*row.number(kDynamic));
      return work(row, gpu_.symbol(draft_.name(row.number(kName)), Kind::Kernel), launch,
                  GraphNodeArgs{if_positive(row.number(kGraph))});
    };
    read_work(table, describe, "demangledName|mangledName|shortName|name", "gridX", "gridY",
              "gridZ", "blockX", "blockY", "blockZ", "registersPerThread", "staticSharedMemory",
              "dynamicSharedMemory", "localMemoryPerThread", "graphId", "clusterX", "clusterY",
              "clusterZ");
  }

  void read_copies(std::string_view table) {
    enum { kBytes = kOwn, kKind, kSource, kDestination, kFromDevice, kToDevice };
    const auto describe = [&](const Rows& row) {
      const std::int64_t kind = row.number_or(kKind, 0);
      const auto peer = [&](int column) -> MaybeInteger {
        if (kind != cupti::kPeerToPeer || !row.number(column)) return std::nullopt;
        return draft_.device(pid_of(row), *row.number(column));
      };
      const std::string name =
          cupti::memcpy_name(kind, memory_kind(row, kSource), memory_kind(row, kDestination));
      return work(row, gpu_.symbol(name, Kind::Memcpy),
                  TransferArgs{row.number(kBytes), peer(kFromDevice), peer(kToDevice)});
    };
    read_work(table, describe, "bytes", "copyKind", "srcKind", "dstKind", "srcDeviceId",
              "dstDeviceId");
  }

  void read_memsets() {
    enum { kBytes = kOwn, kMemory };
    const auto describe = [&](const Rows& row) {
      return work(row, gpu_.symbol(cupti::memset_name(memory_kind(row, kMemory)), Kind::Memset),
                  TransferArgs{row.number(kBytes)});
    };
    read_work("MEMSET", describe, "bytes", "memKind|memoryKind");
  }

  // Unless asked for its nodes, the tools record only when a whole graph starts and ends.
  void read_graphs() {
    const auto name_of = [](MaybeInteger id) {
      return fmt::format("CUDA graph {}", id.value_or(0));
    };
    const auto describe = [&](const Rows& row) {
      const MaybeInteger id = row.number(kOwn);
      return work(row, gpu_.builder().symbol_id(name_of(id), "cuda_graph", Kind::Kernel),
                  GraphNodeArgs{id});
    };
    read_work("GRAPH_TRACE", describe, "graphId");
    Rows rows = draft_.tables().select("CUPTI_ACTIVITY_KIND_GRAPH_TRACE", {"graphId"});
    while (rows.next()) {
      draft_.run().diagnostics.add(
          DiagnosticCode::Note,
          "CUDA graphs were traced whole, so each counts as one kernel, gaps included; nsys "
          "profile --cuda-graph-trace=node shows their kernels",
          name_of(rows.number(0)));
    }
  }

  void read_synchronisation() {
    const auto describe = [&](const Rows& row) {
      // CUPTI gives these no device, and Nsight Systems then writes 0 for every GPU.
      const auto known = devices_of_contexts_.find(context_of(row));
      const bool is_known = known != devices_of_contexts_.end();
      return gpu_.work(pid_of(row),
                       place_of(row, is_known ? known->second : row.number_or(kDevice, 0)),
                       gpu_.symbol(cupti::sync_name(row.number_or(kOwn, 0)), Kind::Sync));
    };
    read_work("SYNCHRONIZATION", describe, "syncType|type");
  }

  void read_contexts(std::string_view table) {
    Rows rows = draft_.tables().select(table, {"processId", "contextId", "deviceId"});
    while (rows.next()) {
      devices_of_contexts_[{rows.number_or(0, kNoNumber), rows.number_or(1, kNoNumber)}] =
          rows.number_or(2, 0);
    }
  }

 private:
  // Every query begins with the columns up to kProcess, and one of GPU work with all of these.
  enum Common { kStart, kEnd, kCorrelation, kProcess, kDevice, kContext, kStream, kOwn };
  using Context = std::pair<std::int64_t, std::int64_t>;

  // `describe` runs once for each combination of values in `columns`.
  template <class Describe, class... Columns>
  void read(std::string_view table, const Describe& describe, Columns... columns) {
    KeyedCache<EventTemplate> known;
    Rows rows = draft_.tables().select_alike("CUPTI_ACTIVITY_KIND_" + std::string(table), kProcess,
                                             {"start", "end", "correlationId", columns...});
    const auto look_up = [&](bool is_correlated) {
      std::array<std::int64_t, 1 + sizeof...(columns)> key = {is_correlated};
      for (std::size_t i = 1; i < key.size(); ++i)
        key[i] = rows.number_or(kCorrelation + static_cast<int>(i), kNoNumber);
      return known.get(key_bytes(key), [&] {
        EventTemplate made = describe(rows);
        if (has_scopes_) made.scope = static_cast<std::uint32_t>(pid_of(rows));
        return made;
      });
    };
    std::array<ByShape<EventTemplate>, 2> recent;
    while (rows.next()) {
      const auto correlation = static_cast<std::uint32_t>(rows.number_or(kCorrelation, 0));
      const EventTemplate& event =
          recent[correlation != 0 ? 1 : 0].get(rows, [&] { return look_up(correlation != 0); });
      draft_.add(event, rows, kStart, correlation);
    }
  }

  template <class Describe, class... Columns>
  void read_work(std::string_view table, const Describe& describe, Columns... own) {
    read(table, describe, "globalPid", "deviceId", "contextId", "streamId", own...);
  }

  template <class... Details>
  EventTemplate work(const Rows& row, SymbolId symbol, const Details&... details) {
    const std::int64_t device = row.number_or(kDevice, 0);
    devices_of_contexts_[context_of(row)] = device;
    return gpu_.work(pid_of(row), place_of(row, device), symbol, details...);
  }

  StreamArgs place_of(const Rows& row, std::int64_t device_in_process) const {
    // "No stream" is -1 in nvprof, and the same 32 bits unsigned in Nsight Systems.
    return {draft_.device(pid_of(row), device_in_process), row.number(kContext),
            static_cast<std::int32_t>(row.number_or(kStream, kNoNumber)),
            if_positive(unsigned_32(row.number_or(kCorrelation, 0)))};
  }

  static std::int64_t pid_of(const Rows& row) { return pid_in(row.number(kProcess)); }
  static Context context_of(const Rows& row) {
    return {pid_of(row), row.number_or(kContext, kNoNumber)};
  }
  static IntegerList sizes_in(const Rows& row, int first) {
    const std::array sizes = {row.number(first), row.number(first + 1), row.number(first + 2)};
    if (!sizes[0] || !sizes[1] || !sizes[2]) return {};
    return {*sizes[0], *sizes[1], *sizes[2]};
  }

  // Nsight Systems numbers the kinds of memory from 0, CUPTI and nvprof from 1.
  std::int64_t memory_kind(const Rows& row, int column) const {
    const MaybeInteger stored = row.number(column);
    return !stored ? 0 : tool_ == Tool::Nsys ? unsigned_32(*stored) + 1 : *stored;
  }

  RunDraft& draft_;
  GpuBuilder<RunBuilder>& gpu_;
  Tool tool_;
  bool has_scopes_;
  std::map<Context, std::int64_t> devices_of_contexts_;
};

}  // namespace

void read_api_calls(RunDraft& draft, Tool tool) {
  CudaTableReader reader(draft, tool);
  reader.read_calls("RUNTIME");  // Nsight Systems has the driver's calls here too.
  if (tool == Tool::Nvprof) reader.read_calls("DRIVER");
}

void read_gpu_work(RunDraft& draft, Tool tool) {
  CudaTableReader reader(draft, tool);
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
