#include "storage/import/nsight/nsys_database.h"

#include <map>
#include <set>

#include "base/text.h"
#include "storage/build/keyed_cache.h"
#include "storage/import/core/nvtx_name.h"
#include "storage/import/nsight/cuda_tables.h"
#include "storage/import/nsight/devices.h"
#include "storage/import/nsight/memory_usage.h"
#include "storage/import/nsight/sampled.h"

namespace warpsight::nsight {
namespace {

// The values of NVTX_EVENTS.eventType. "Imported" events come from a text file that nsys merged in.
enum NvtxType : std::int64_t {
  kMark = 34,
  kThreadName = 39,
  kPushPop = 59,
  kStartEnd = 60,
  kImportedMark = 65,
  kImportedPushPop = 70,
  kImportedStartEnd = 71,
  kDomainCreate = 75,
};

ThreadId thread_of(RunDraft& draft, MaybeInteger global_id) {
  return draft.gpu().host_thread(pid_in(global_id), tid_in(global_id));
}

// For the tables that give only a name and a span on a thread.
void read_spans(RunDraft& draft, std::string_view table, std::string_view category, Kind kind) {
  enum { kStart, kEnd, kThread, kName };
  KeyedCache<SymbolId> symbols;
  ByShape<EventTemplate> events;
  // A call such as MPI_Waitall has a row for each of its requests.
  std::set<std::array<MaybeInteger, 4>> mpi_calls;
  Rows rows =
      draft.tables().select_alike(table, kThread, {"start", "end", "globalTid", "nameId|textId"});
  while (rows.next()) {
    if (category == "mpi" && !mpi_calls
                                  .insert({rows.number(kStart), rows.number(kEnd),
                                           rows.number(kThread), rows.number(kName)})
                                  .second)
      continue;
    const EventTemplate& event = events.get(rows, [&] {
      const SymbolId symbol = symbols.get(key_bytes(rows.number_or(kName, kNoNumber)), [&] {
        return draft.gpu().builder().symbol_id(draft.name(rows.number(kName)), category, kind);
      });
      return EventTemplate{thread_of(draft, rows.number(kThread)), symbol};
    });
    draft.add(event, rows, kStart);
  }
}

const std::initializer_list<std::string_view> kNvtxColumns = {
    "eventType", "start", "end", "text", "globalTid", "textId", "domainId"};

class NvtxReader {
 public:
  explicit NvtxReader(RunDraft& draft) : draft_(draft) {}

  void read() {
    for (Rows rows =
             draft_.tables().select_alike("NVTX_EVENTS", kText, kNvtxColumns, take_nvtx_ids);
         rows.next();)
      read_row(rows);
  }

 private:
  enum Columns { kType, kStart, kEnd, kText, kThread, kTextId, kDomain };
  using Domain = std::pair<std::int64_t, std::int64_t>;

  static Domain domain_of(const Rows& row) {
    return {pid_in(row.number(kThread)), row.number_or(kDomain, 0)};
  }
  std::string_view text_of(const Rows& row) const {
    const std::string_view text = row.bytes(kText);
    return text.empty() ? draft_.tables().string(row.number(kTextId)).value_or("") : text;
  }

  // A domain's name may come after its first range. Only then is the table read twice.
  std::string_view name_of(const Domain& domain) {
    if (domain.second != 0 && !domains_.contains(domain) && !std::exchange(has_all_names_, true)) {
      for (Rows rows = draft_.tables().select("NVTX_EVENTS", kNvtxColumns, kDomainCreate);
           rows.next();)
        domains_[domain_of(rows)] = text_of(rows);
    }
    std::string& name = domains_[domain];
    if (name.empty() && domain.second != 0) name = std::to_string(domain.second);
    return name;
  }

  void read_row(const Rows& row) {
    const bool ends = row.is_integer(kEnd) || row.number(kEnd);
    std::uint8_t flags = ends ? 0 : kUnclosed;
    switch (row.number_or(kType, ends ? kPushPop : kMark)) {
      case kThreadName:
        return draft_.gpu().name_thread(pid_in(row.number(kThread)), tid_in(row.number(kThread)),
                                        std::string(text_of(row)));
      case kDomainCreate:
        domains_[domain_of(row)] = text_of(row);
        return;
      case kMark:
      case kImportedMark:
        flags = kInstant;
        break;
      case kStartEnd:
      case kImportedStartEnd:
        flags |= kAsync;
        break;
      case kPushPop:
      case kImportedPushPop:
        break;
      default:  // Names of categories and the like.
        return;
    }
    EventTemplate& event = events_.get(row, [&] {
      return draft_.nvtx_event(thread_of(draft_, row.number(kThread)), text_of(row),
                               name_of(domain_of(row)));
    });
    std::size_t place = 0;
    for (const std::int64_t id : row.ids()) {
      if (id >= 0) event.arguments.own.values[place++] = id;
    }
    event.flags = flags;
    draft_.add(event, row, kStart);
  }

  RunDraft& draft_;
  std::map<Domain, std::string> domains_;
  bool has_all_names_ = false;
  ByShape<EventTemplate> events_;
};

void read_process_and_thread_names(RunDraft& draft) {
  const Tables& tables = draft.tables();
  for (Rows rows = tables.select("PROCESSES", {"globalPid", "name"}); rows.next();) {
    draft.gpu().name_process(pid_in(rows.number(0)), rows.text(1));
  }
  for (Rows rows = tables.select("ThreadNames", {"globalTid", "nameId"}); rows.next();) {
    const std::string_view name = tables.string(rows.number(1)).value_or("");
    draft.gpu().name_thread(pid_in(rows.number(0)), tid_in(rows.number(0)), std::string(name));
  }
}

void read_session(RunDraft& draft) {
  const Tables& tables = draft.tables();
  Run& run = draft.run();
  bool counts_from_1970 = false;
  for (const char* table : {"META_DATA_EXPORT", "EXPORT_META_DATA"}) {
    for (Rows rows = tables.select(table, {"name", "value"}); rows.next();) {
      const std::string name = rows.text(0);
      const std::string value = rows.text(1);
      if (name == "EXPORT_PRODUCT_VERSION") run.metadata.push_back({"nsys", json_quote(value)});
      if (name == "EXPORT_SCHEMA_VERSION") run.metadata.push_back({"schema", json_quote(value)});
      if (name == "EXPORT_PARAM_TIME_NORMALIZE") counts_from_1970 = value == "true";
    }
  }
  Rows start = tables.select("TARGET_INFO_SESSION_START_TIME", {"utcEpochNs"});
  if (start.next() && !counts_from_1970)
    draft.gpu().builder().set_clock_base(start.number_or(0, 0));

  std::set<std::int64_t> ranks;
  for (Rows rows = tables.select("MPI_RANKS", {"rank"}); rows.next();) {
    if (const auto rank = rows.number(0)) ranks.insert(*rank);
  }
  if (ranks.size() == 1) run.rank = *ranks.begin();
}

// Nsight Systems keeps its own warnings in the report, where few people look.
void read_warnings(RunDraft& draft) {
  for (Rows rows = draft.tables().select("DIAGNOSTIC_EVENT", {"text"}); rows.next();) {
    const std::string text = rows.text(0);
    if (contains(text, "Not all CUDA events") || contains(text, "were dropped") ||
        contains(text, "were lost")) {
      draft.run().diagnostics.add(DiagnosticCode::Dropped,
                                  "Nsight Systems warned that it may have lost events", text);
    } else if (text.starts_with("Not all ")) {
      // It says so of most programs that it stops, and the GPU's figures do not depend on these.
      draft.run().diagnostics.add(
          DiagnosticCode::Note,
          "Nsight Systems warned that it may have lost NVTX, OS or other host events", text);
    }
  }
}

void name_unread_tables(RunDraft& draft) {
  const auto describes_the_session = [](std::string_view table) {
    return table.starts_with("ENUM_") || table.starts_with("TARGET_INFO_") ||
           table.starts_with("ANALYSIS_") || table.starts_with("sqlite_") ||
           contains(table, "META_DATA") || table == "UnwindMethodType";
  };
  constexpr std::size_t kLongest = 600;
  std::string list;
  for (const std::string& table : draft.tables().unread()) {
    if (!describes_the_session(table)) list.append(list.empty() ? "" : ", ").append(table);
  }
  if (list.size() > kLongest) list = list.substr(0, kLongest) + "…";
  if (!list.empty())
    draft.run().diagnostics.add(DiagnosticCode::Note,
                                "These tables are not read: " + valid_utf8(list));
}

}  // namespace

bool is_nsys_database(const Tables& tables) {
  return tables.has("StringIds") || tables.has("NVTX_EVENTS") ||
         tables.has_column("CUPTI_ACTIVITY_KIND_KERNEL", "demangledName");
}

Run read_nsys_database(Tables& tables, WindowFilter* filter, Progress& progress) {
  tables.load_strings("StringIds");
  RunDraft draft(tables, filter);
  draft.run().format = "nsys-sqlite";
  read_session(draft);
  read_warnings(draft);
  read_process_and_thread_names(draft);
  read_nsys_devices(draft);
  NvtxReader(draft).read();
  read_api_calls(draft, Tool::Nsys);
  read_spans(draft, "OSRT_API", "os_runtime", Kind::Other);
  read_spans(draft, "CUBLAS_EVENTS", "cublas", Kind::Other);
  read_spans(draft, "CUDNN_EVENTS", "cudnn", Kind::Other);
  for (const char* table :
       {"MPI_P2P_EVENTS", "MPI_COLLECTIVES_EVENTS", "MPI_START_WAIT_EVENTS", "MPI_OTHER_EVENTS"}) {
    read_spans(draft, table, "mpi", Kind::Other);
  }
  read_spans(draft, "PROFILER_OVERHEAD", "overhead", Kind::Overhead);
  read_spans(draft, "CUPTI_ACTIVITY_KIND_OVERHEAD", "overhead", Kind::Overhead);
  read_gpu_work(draft, Tool::Nsys);
  read_memory_usage(draft);
  read_cpu_samples(draft);
  read_gpu_metrics(draft);
  name_unread_tables(draft);
  return std::move(draft).finish(progress);
}

}  // namespace warpsight::nsight
