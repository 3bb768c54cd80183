#include "storage/import/nsight/nvprof_database.h"

#include <bit>
#include <cmath>
#include <map>

#include <fmt/format.h>

#include "base/text.h"
#include "storage/build/cupti_names.h"
#include "storage/import/nsight/cuda_tables.h"
#include "storage/import/nsight/devices.h"

namespace warpsight::nsight {
namespace {

// nvprof stores CUPTI's unions as they lie in memory.
std::uint64_t little_endian(std::string_view bytes) {
  std::uint64_t value = 0;
  for (std::size_t at = bytes.size(); at > 0; --at) {
    value = value << 8 | static_cast<unsigned char>(bytes[at - 1]);
  }
  return value;
}

struct Owner {
  std::int64_t pid = kNoNumber;
  std::int64_t tid = kNoNumber;
};

// From an objectKind column and the objectId column after it.
Owner owner_in(const Rows& row, int kind_column) {
  constexpr std::int64_t kProcess = 1;
  constexpr std::int64_t kThread = 2;
  const std::int64_t kind = row.number_or(kind_column, 0);
  const std::string_view id = row.bytes(kind_column + 1);
  if (id.size() < 8 || (kind != kProcess && kind != kThread)) return {};
  const auto field = [id](std::size_t at) {
    return static_cast<std::int64_t>(little_endian(id.substr(at, 4)));
  };
  return {field(0), kind == kThread ? field(4) : kNoNumber};
}

// A range is a row for its start and a row for its end, with one id.
void read_markers(RunDraft& draft) {
  enum { kFlags, kTime, kId, kOwner, kName = kOwner + 2, kDomain };
  enum Flags : std::int64_t { kIsInstant = 1, kIsStart = 2, kIsEnd = 4 };
  struct End {
    MaybeNanos time;
    std::int64_t tid = kNoNumber;
  };
  const Tables& tables = draft.tables();
  const auto select = [&tables] {
    return tables.select("CUPTI_ACTIVITY_KIND_MARKER",
                         {"flags", "timestamp", "id", "objectKind", "objectId", "name", "domain"});
  };
  // Rows are in the order in which threads flushed their buffers, so an end may come first.
  std::unordered_map<std::int64_t, End> ends;
  for (Rows rows = select(); rows.next();) {
    if ((rows.number_or(kFlags, 0) & kIsEnd) == 0) continue;
    ends[rows.number_or(kId, 0)] = {rows.number(kTime), owner_in(rows, kOwner).tid};
  }
  for (Rows rows = select(); rows.next();) {
    const std::int64_t flags = rows.number_or(kFlags, kIsInstant);
    if ((flags & (kIsInstant | kIsStart)) == 0) continue;
    // String 0 is nvprof's "-- null --".
    const auto text = [&](int column) {
      return rows.number(column) == 0 ? "" : tables.string(rows.number(column)).value_or("");
    };
    const Owner owner = owner_in(rows, kOwner);
    EventTemplate event =
        draft.nvtx_event(draft.gpu().host_thread(owner.pid, owner.tid), text(kName), text(kDomain));
    MaybeNanos end_time;
    if ((flags & kIsInstant) != 0) {
      event.flags = kInstant;
    } else if (const auto end = ends.extract(rows.number_or(kId, 0))) {
      end_time = end.mapped().time;
      if (end.mapped().tid != owner.tid) event.flags = kAsync;
    } else {
      event.flags = kUnclosed;
    }
    draft.add(event, rows.number(kTime), end_time);
  }
  if (ends.empty()) return;
  draft.run().diagnostics.add(DiagnosticCode::Dropped, "NVTX ranges have an end but no start", {},
                              std::ssize(ends));
}

void read_overhead(RunDraft& draft) {
  enum { kStart, kEnd, kKind, kOwner };
  Rows rows = draft.tables().select("CUPTI_ACTIVITY_KIND_OVERHEAD",
                                    {"start", "end", "overheadKind", "objectKind", "objectId"});
  while (rows.next()) {
    const Owner owner = owner_in(rows, kOwner);
    // The builder looks for the thread of a record that is on process -1.
    const std::int64_t pid = owner.tid == kNoNumber ? kNoNumber : owner.pid;
    const std::string name = cupti::overhead_name(rows.number_or(kKind, 0));
    draft.add({draft.gpu().host_thread(pid, owner.tid), draft.gpu().symbol(name, Kind::Overhead)},
              rows.number(kStart), rows.number(kEnd));
  }
}

// Reads the unified-memory counters that stand for copies.
void read_page_migrations(RunDraft& draft) {
  enum { kStart, kEnd, kCounter, kBytes, kSource, kDestination };
  const std::map<std::int64_t, std::int64_t> copy_kinds = {{1, cupti::kUnifiedHostToDevice},
                                                           {2, cupti::kUnifiedDeviceToHost},
                                                           {8, cupti::kUnifiedDeviceToDevice}};
  Rows rows = draft.tables().select("CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER",
                                    {"start", "end", "counterKind", "value", "srcId", "dstId"});
  while (rows.next()) {
    const auto kind = copy_kinds.find(rows.number_or(kCounter, 0));
    if (kind == copy_kinds.end()) continue;
    const std::int64_t device =
        rows.number_or(kind->second == cupti::kUnifiedHostToDevice ? kDestination : kSource, 0);
    const SymbolId symbol =
        draft.gpu().symbol(cupti::memcpy_name(kind->second, 0, 0), Kind::Memcpy);
    draft.add(draft.gpu().work(kNoNumber, {device}, symbol, TransferArgs{rows.number(kBytes)}),
              rows.number(kStart), rows.number(kEnd));
  }
}

void read_owner_names(RunDraft& draft) {
  Rows rows = draft.tables().select("CUPTI_ACTIVITY_KIND_NAME", {"objectKind", "objectId", "name"});
  while (rows.next()) {
    const Owner owner = owner_in(rows, 0);
    if (owner.pid == kNoNumber) continue;
    std::string name = draft.name(rows.number(2));
    if (owner.tid == kNoNumber) {
      draft.gpu().name_process(owner.pid, std::move(name));
    } else {
      draft.gpu().name_thread(owner.pid, owner.tid, std::move(name));
    }
  }
}

// The file has neither a metric's name nor its type: CUPTI tells them only on the same kind of GPU.
// The type shows in the bits, since no count reaches 2^56 and no rate is under 10^-303.
void set_value(Metric& metric, std::string_view bytes) {
  if (bytes.size() != sizeof(std::uint64_t)) return;
  const std::uint64_t bits = little_endian(bytes);
  const bool is_count = bits >> 56 == 0;
  const double value = is_count ? static_cast<double>(bits) : std::bit_cast<double>(bits);
  metric.text = is_count ? std::to_string(bits) : fmt::format("{}", value);
  if (std::isfinite(value)) metric.value = value;
}

void read_metrics(RunDraft& draft) {
  const Tables& tables = draft.tables();
  Run& run = draft.run();
  std::multimap<std::int64_t, std::size_t> by_launch;
  Rows rows = tables.select("CUPTI_ACTIVITY_KIND_METRIC", {"id", "value", "correlationId"});
  while (rows.next()) {
    Metric metric{.launch = rows.number(2), .name = fmt::format("metric {}", rows.number_or(0, 0))};
    set_value(metric, rows.bytes(1));
    by_launch.emplace(metric.launch.value_or(kNoNumber), run.metrics.size());
    run.metrics.push_back(std::move(metric));
  }
  if (by_launch.empty()) return;
  for (const char* table :
       {"CUPTI_ACTIVITY_KIND_KERNEL", "CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL"}) {
    for (Rows kernels = tables.select(table, {"correlationId", "name", "deviceId"});
         kernels.next();) {
      const auto [first, last] = by_launch.equal_range(kernels.number_or(0, kNoNumber));
      const auto device = std::ranges::find(run.devices, kernels.number(2), &Device::index);
      for (auto entry = first; entry != last; ++entry) {
        run.metrics[entry->second].kernel = draft.name(kernels.number(1));
        if (device != run.devices.end()) run.metrics[entry->second].device = device->name;
      }
      by_launch.erase(first, last);
    }
  }
  for (const auto& [launch, index] : by_launch) run.metrics[index].kernel = "(unknown kernel)";
}

}  // namespace

bool is_nvprof_database(const Tables& tables) {
  return tables.has("CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL") ||
         tables.has_column("CUPTI_ACTIVITY_KIND_KERNEL", "name") ||
         tables.has_column("CUPTI_ACTIVITY_KIND_RUNTIME", "cbid") ||
         (tables.has("StringTable") && tables.has("CUPTI_ACTIVITY_KIND_DEVICE"));
}

Run read_nvprof_database(Tables& tables, WindowFilter* filter, Progress& progress) {
  tables.load_strings("StringTable");
  RunDraft draft(tables, filter);
  draft.run().format = "nvprof-sqlite";
  if (Rows version = tables.select("Version", {"version"}); version.next() && version.number(0)) {
    draft.run().metadata.push_back({"schema", std::to_string(*version.number(0))});
  }
  read_owner_names(draft);
  read_nvprof_devices(draft);
  read_markers(draft);
  read_api_calls(draft, Tool::Nvprof);
  read_overhead(draft);
  read_gpu_work(draft, Tool::Nvprof);
  read_page_migrations(draft);
  read_metrics(draft);
  return std::move(draft).finish(progress);
}

}  // namespace warpsight::nsight
