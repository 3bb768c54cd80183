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

std::optional<std::string> dimensions(const Row& row, const std::string& what) {
  std::vector<std::optional<std::int64_t>> sizes;
  for (const std::string_view size : split_words(strip(row.text(what + "size"), "()"))) {
    sizes.push_back(parse_integer(size));
  }
  if (sizes.empty()) sizes = {row.count(what + "x"), row.count(what + "y"), row.count(what + "z")};
  std::string json;
  for (const auto& size : sizes) {
    if (!size) return std::nullopt;
    json += (json.empty() ? "[" : ", ") + std::to_string(*size);
  }
  return json + "]";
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
        builder_(*draft.timeline),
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
    ArgsWriter args = details(row, kind);
    const auto stream = row.count("stream");
    const auto pid = row.count("pid");
    const auto tid = row.count("tid");

    EventRecord event{.start = *start,
                      .duration = duration.value_or(0),
                      .flags = duration ? std::uint8_t{0} : kInstant};
    if (on_gpu) {
      const std::int64_t device = device_of(row);
      event.thread = stream_thread(device, stream);
      args.number("device", device);
      if (stream) args.number("stream", *stream);
    } else {
      event.thread = host_thread(pid, tid, row.text("threadname"));
    }
    if (correlation) args.id("correlation", *correlation);
    event.correlation = static_cast<std::uint64_t>(correlation.value_or(0));
    event.args = args.store(builder_.args());
    if (read_range_mark(name, event)) return;
    event.symbol = builder_.symbol_id(name, kind_name(kind), kind);
    builder_.add(event);
  }

  Kind kind_of(std::string_view name, bool on_gpu, bool has_duration) const {
    if (!has_duration) return Kind::Other;
    // Page faults and the like are not work.
    if (name.starts_with("[Unified Memory") && !contains(name, "Memcpy")) return Kind::Other;
    if (on_gpu) return gpu_work_kind(name);
    return header().has("end") ? Kind::Range : Kind::Api;
  }

  ArgsWriter details(const Row& row, Kind kind) const {
    ArgsWriter args;
    if (kind == Kind::Kernel) {
      if (const auto grid = dimensions(row, "grid")) args.json("grid", *grid);
      if (const auto block = dimensions(row, "block")) args.json("block", *block);
      if (const auto registers = row.count("regs")) args.number("registers per thread", *registers);
      const auto fixed = row.bytes("ssmem", kilo_);
      const auto dynamic = row.bytes("dsmem", kilo_);
      if (fixed && dynamic) args.number("shared memory", *fixed + *dynamic);
    } else if (is_gpu_work(kind)) {
      const char* key = is_missing(row.text("size")) ? "unifiedmemory" : "size";
      if (const auto bytes = row.bytes(key, kilo_)) args.number("bytes", *bytes);
    }
    if (const auto context = row.count("context")) args.number("context", *context);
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
      known->second = devices.empty() ? 0 : std::ranges::max(devices, {}, &Device::index).index + 1;
      draft_.add_device(known->second, name);
    }
    return known->second;
  }

  ThreadId stream_thread(std::int64_t device, std::optional<std::int64_t> stream) {
    const std::string name = "GPU " + std::to_string(device);
    const ProcessId process = builder_.process_id(name);
    builder_.process(process).name = name;
    builder_.process(process).device = device;
    const std::string key = stream ? std::to_string(*stream) : "unified memory";
    const ThreadId thread = builder_.thread_id(process, key);
    builder_.thread(thread).name = stream ? "stream " + key : key;
    return thread;
  }

  ThreadId host_thread(std::optional<std::int64_t> pid, std::optional<std::int64_t> tid,
                       std::string_view name) {
    const ProcessId process = builder_.process_id(pid ? std::to_string(*pid) : "host");
    const ThreadId thread = builder_.thread_id(process, tid ? std::to_string(*tid) : "calls");
    if (!name.empty()) builder_.thread(thread).name = name;
    return thread;
  }

  // nvprof lists an NVTX range as two rows: "[Range start] step" and "[Range end] step".
  bool read_range_mark(std::string_view printed, EventRecord event) {
    if (!starts_with_any(printed, "[Range start] |[Range end] ")) return false;
    const std::string name(printed.substr(printed.find(']') + 2));
    std::vector<EventRecord>& open = open_ranges_[name];
    event.symbol = builder_.symbol_id(name, kind_name(Kind::Range), Kind::Range);
    if (printed.starts_with("[Range start]")) {
      open.push_back(event);
      return true;
    }
    if (open.empty()) return false;
    open.back().flags = 0;
    open.back().duration = event.start - open.back().start;
    builder_.add(open.back());
    open.pop_back();
    return true;
  }

  Draft& complete() override {
    for (auto& [name, open] : open_ranges_) {
      for (EventRecord& range : open) {
        range.flags = kUnclosed;
        builder_.add(range);
      }
    }
    // The builder has its own run until the draft is finished.
    for (const Diagnostic& found : builder_.run().diagnostics.all())
      draft_.run.diagnostics.add(found);
    builder_.run().diagnostics = {};
    return draft_;
  }

  Draft& draft_;
  RunBuilder& builder_;
  SizeBase kilo_;
  std::map<std::pair<std::string, std::string>, std::int64_t> unnumbered_;
  std::map<std::string, std::vector<EventRecord>> open_ranges_;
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
  if (!draft.timeline) draft.timeline = std::make_unique<RunBuilder>();
  return std::make_unique<TraceTable>(std::move(header), draft);
}

std::optional<std::int64_t> add_numbered_device(Draft& draft, std::string_view printed) {
  const std::size_t open = printed.rfind('(');
  if (open == std::string_view::npos) return std::nullopt;
  // The closing bracket may have been cut off.
  const std::string_view digits = strip(printed.substr(open), "()");
  const auto number = digits.size() <= 4 ? parse_integer(digits) : std::nullopt;
  if (number) draft.add_device(*number, trim(printed.substr(0, open)));
  return number;
}

}  // namespace warpsight::text
