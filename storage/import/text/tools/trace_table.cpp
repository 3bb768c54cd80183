#include "storage/import/text/tools/trace_table.h"

#include <algorithm>
#include <map>

#include "storage/import/text/table/table.h"
#include "storage/import/text/tools/kinds.h"
#include "storage/import/text/values/words.h"

namespace warpsight::text {
namespace {

const Vocabulary& trace_columns() {
  constexpr Presence kOptional = Presence::Optional;
  constexpr std::string_view kMemories =
      "Pageable|Pinned|Device|Array|Managed|Unknown|Device Static|Managed Static";
  static const Vocabulary columns({
      {"start", CellType::Time},
      {"end", CellType::Time},
      {"duration", CellType::Time},
      {"name", CellType::Name},
      {"corrid", CellType::Count, kOptional},
      {"correlationid", CellType::Count, kOptional},
      {"gridsize", CellType::Triple},
      {"blocksize", CellType::Triple},
      {"gridx|grdx", CellType::Count, kOptional},
      {"gridy|grdy", CellType::Count, kOptional},
      {"gridz|grdz", CellType::Count, kOptional},
      {"blockx|blkx", CellType::Count, kOptional},
      {"blocky|blky", CellType::Count, kOptional},
      {"blockz|blkz", CellType::Count, kOptional},
      {"regs|regtrd|registersperthread", CellType::Count, kOptional},
      {"ssmem|stcsmem|staticsmem", CellType::Bytes, kOptional},
      {"dsmem|dymsmem|dynamicsmem", CellType::Bytes, kOptional},
      {"size|bytes", CellType::Bytes, kOptional},
      {"throughput|thru", CellType::Reading, kOptional},
      {"srcmemtype|srcmemkd", CellType::Choice, kOptional, kMemories},
      {"dstmemtype|dstmemkd", CellType::Choice, kOptional, kMemories},
      {"device", CellType::Text},
      {"context|ctx", CellType::Count},
      {"greenctx", CellType::Count, kOptional},
      {"stream|strm", CellType::Count},
      {"peer|srcdev|dstdev", CellType::Text},
      {"peercontext|srcctx|dstctx", CellType::Count},
      {"unifiedmemory", CellType::Fault},
      {"virtualaddress", CellType::Word},
      {"pid", CellType::Count},
      {"tid", CellType::Count},
      {"detail|result|tpri|durchild|durnonchild|lvl|numchild|rangeid|parentid", CellType::Reading,
       kOptional},
      {"threadname", CellType::Text, kOptional},
      {"tree|rangestack|nametree", CellType::Text, kOptional},
  });
  return columns;
}

IntegerList dimensions(const Row& row, const std::string& what) {
  std::vector<MaybeInteger> given;
  for (const std::string_view size : split_words(strip(row.text(what + "size"), "()"))) {
    given.push_back(parse_integer(size));
  }
  if (given.empty()) given = {row.count(what + "x"), row.count(what + "y"), row.count(what + "z")};
  IntegerList sizes;
  for (const MaybeInteger size : given) {
    if (!size) return {};
    sizes.push_back(*size);
  }
  return sizes;
}

// What nvprof packs into a name: "scale(float*) [12]" and "cudaLaunch (scale(float*) [12])".
struct EventName {
  std::string_view name;
  std::optional<std::int64_t> correlation;
};

EventName unpack_name(std::string_view printed) {
  const bool is_launch =
      printed.ends_with("])") && is_api_name(printed.substr(0, printed.find(' ')));
  const std::string_view inner = printed.substr(0, printed.size() - (is_launch ? 1 : 0));
  const std::size_t open = inner.rfind(" [");
  if (open == std::string_view::npos || !inner.ends_with(']')) return {printed};
  const auto id = parse_integer(inner.substr(open + 2, inner.size() - open - 3));
  if (!id) return {printed};
  return {printed.substr(0, is_launch ? printed.find(' ') : open), id};
}

class TraceTable final : public Table {
 public:
  TraceTable(Header columns, Draft& draft)
      : Table(std::move(columns)),
        draft_(draft),
        gpu_(*draft.timeline),
        kilo_(is_nsys_trace(header()) ? SizeBase::Decimal : SizeBase::Binary) {}

 private:
  std::optional<Verdict> read_special(const Line& line) override {
    const bool is_next = starts_with_any(trim(line.text), "Regs: |Processing [|** ") ||
                         contains(line.text, "== Profiling ");
    return is_next ? std::optional(Verdict::Ended) : std::nullopt;
  }

  void add_row(const Row& row) override {
    auto [name, correlation] = unpack_name(row.name());
    if (!correlation) correlation = row.count(header().has("corrid") ? "corrid" : "correlationid");
    const MaybeNanos start = row.time("start");
    const MaybeNanos duration = row.time("duration");
    if (!start) throw BadValue("An event has no start", name);
    const bool on_gpu = !is_missing(row.text("device"));
    const Kind kind = kind_of(name, on_gpu, duration.has_value());
    StreamArgs place{.context = row.count("context"), .correlation = correlation};
    if (on_gpu) {
      place.device = device_of(row);
      place.stream = row.count("stream");
    }
    ArgsWriter args = arguments_of(row, kind, place);
    const ThreadId thread = on_gpu ? gpu_.stream(kNoNumber, place) : host_thread(row);
    if (read_range_mark(name, thread, *start, args)) return;
    EventTemplate event = gpu_.describe(thread, gpu_.symbol(name, kind), args);
    if (!duration) event.flags = kInstant;
    gpu_.add(event, start, duration, static_cast<std::uint64_t>(correlation.value_or(0)));
  }

  Kind kind_of(std::string_view name, bool on_gpu, bool has_duration) const {
    if (!has_duration) return Kind::Other;
    // Page faults and the like are not work.
    if (name.starts_with("[Unified Memory") && !contains(name, "Memcpy")) return Kind::Other;
    if (on_gpu) return gpu_work_kind(name);
    return header().has("end") ? Kind::Range : Kind::Api;
  }

  ArgsWriter arguments_of(const Row& row, Kind kind, const StreamArgs& place) const {
    LaunchArgs launch;
    TransferArgs transfer;
    if (kind == Kind::Kernel) {
      launch = {.grid = dimensions(row, "grid"),
                .block = dimensions(row, "block"),
                .registers = row.count("regs")};
      const auto fixed = row.bytes("ssmem", kilo_);
      const auto dynamic = row.bytes("dsmem", kilo_);
      if (fixed && dynamic) launch.shared_memory = *fixed + *dynamic;
    } else if (is_gpu_work(kind)) {
      transfer.bytes = row.bytes(is_missing(row.text("size")) ? "unifiedmemory" : "size", kilo_);
    }
    ArgsWriter args;
    append_args(args, place, launch, transfer);
    for (const Attribute& other :
         row.attributes("throughput|srcmemtype|dstmemtype|peer|peercontext|unifiedmemory|"
                        "virtualaddress|detail")) {
      args.text(other.name, other.text);
    }
    return args;
  }

  // nvprof cuts a long name short, and the number with it. Each GPU then shows by its own context.
  std::int64_t device_of(const Row& row) {
    std::string_view printed = row.text("device");
    if (printed.starts_with("CPU, ")) printed.remove_prefix(printed.find(' ') + 1);
    if (const auto number = add_numbered_device(draft_, printed)) return *number;
    const std::string name(trim(printed.substr(0, printed.find('('))));
    const std::vector<Device>& devices = draft_.run.devices;
    const auto same_name = std::ranges::find(devices, name, &Device::name);
    if (is_missing(row.text("context")) && same_name != devices.end()) return same_name->index;
    const auto [known, is_new] = unnumbered_.try_emplace({name, std::string(row.text("context"))});
    if (is_new) {
      known->second = devices.empty() ? 0 : devices.back().index + 1;
      add_device(draft_.run, known->second, name);
    }
    return known->second;
  }

  ThreadId host_thread(const Row& row) {
    const MaybeInteger pid = row.count("pid");
    const MaybeInteger tid = row.count("tid");
    RunBuilder& builder = gpu_.builder();
    const ProcessId process = builder.process_id(pid ? std::to_string(*pid) : "host");
    const ThreadId thread = builder.thread_id(process, tid ? std::to_string(*tid) : "calls");
    if (const auto name = row.text("threadname"); !name.empty()) builder.thread(thread).name = name;
    return thread;
  }

  // nvprof lists an NVTX range as two rows: "[Range start] step" and "[Range end] step".
  bool read_range_mark(std::string_view printed, ThreadId thread, Nanos time, ArgsWriter& args) {
    if (!starts_with_any(printed, "[Range start] |[Range end] ")) return false;
    const std::string name(printed.substr(printed.find(']') + 2));
    std::vector<OpenRange>& open = open_ranges_[name];
    if (printed.starts_with("[Range start]")) {
      open.push_back({gpu_.describe(thread, gpu_.symbol(name, Kind::Range), args), time});
      return true;
    }
    if (open.empty()) return false;
    gpu_.add(open.back().event, open.back().start, duration_between(open.back().start, time));
    open.pop_back();
    return true;
  }

  Draft& complete() override {
    for (auto& [name, open] : open_ranges_) {
      for (OpenRange& range : open) {
        range.event.flags = kUnclosed;
        gpu_.add(range.event, range.start, {});
      }
    }
    // The builder has its own run until the draft is finished.
    for (const Diagnostic& found : gpu_.run().diagnostics.all()) draft_.run.diagnostics.add(found);
    gpu_.run().diagnostics = {};
    return draft_;
  }

  struct OpenRange {
    EventTemplate event;
    Nanos start = 0;
  };

  Draft& draft_;
  GpuBuilder<RunBuilder>& gpu_;
  SizeBase kilo_;
  std::map<std::pair<std::string, std::string>, std::int64_t> unnumbered_;
  std::map<std::string, std::vector<OpenRange>> open_ranges_;
};

}  // namespace

std::optional<Header> read_trace_header(std::string_view line) {
  auto header = read_header(line, trace_columns());
  if (!header || !header->has("start") || !header->has("duration") ||
      (!header->has("name") && !header->has("stream")))
    return std::nullopt;
  // Early versions of nsys give sizes in bytes and do not say so.
  for (Column& column : header->columns) {
    if (column.type == CellType::Bytes && column.unit.empty() && is_nsys_trace(*header))
      column.unit = "B";
  }
  return header;
}

bool is_nsys_trace(const Header& header) {
  return header.has("corrid") || header.has("tid");
}

std::unique_ptr<Block> make_trace_table(Header header, Draft& draft) {
  if (!draft.timeline) draft.timeline = std::make_unique<GpuBuilder<RunBuilder>>();
  return std::make_unique<TraceTable>(std::move(header), draft);
}

std::optional<std::int64_t> add_numbered_device(Draft& draft, std::string_view printed) {
  const std::size_t open = printed.rfind('(');
  if (open == std::string_view::npos) return std::nullopt;
  // The closing bracket may have been cut off.
  const std::string_view digits = strip(printed.substr(open), "()");
  const auto number = digits.size() <= 4 ? parse_integer(digits) : std::nullopt;
  if (number) add_device(draft.run, *number, trim(printed.substr(0, open)));
  return number;
}

}  // namespace warpsight::text
