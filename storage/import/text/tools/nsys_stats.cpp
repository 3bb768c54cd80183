// `nsys stats` prints one table for each report. The reports of one recording make one run, and
// its traces another. Titles are often cut away, so a table is told by its columns and its rows.

#include <algorithm>
#include <map>
#include <set>

#include "storage/import/text/table/table.h"
#include "storage/import/text/tools/kinds.h"
#include "storage/import/text/tools/shares.h"
#include "storage/import/text/tools/tools.h"
#include "storage/import/text/tools/trace_table.h"
#include "storage/import/text/values/pattern.h"
#include "storage/import/text/values/words.h"

namespace warpsight::text {
namespace {

const Vocabulary& nsys_columns() {
  static const Vocabulary columns({
      {"time%", CellType::Percent},
      {"totaltime|time|totalprojtime", CellType::Time},
      {"total", CellType::Number},
      {"calls|numcalls|instances|count|operations|rangeinstances", CellType::Count},
      {"avg|average|projavg", CellType::Number},
      {"med|median|projmed", CellType::Number},
      {"min|minimum|projmin", CellType::Number},
      {"max|maximum|projmax", CellType::Number},
      {"stddev|projstddev", CellType::Number},
      {"name|operation|range|kernelname", CellType::Name},
      {"style", CellType::Choice, Presence::Always, "PushPop|StartEnd"},
      {"category", CellType::Word},
      {"launch|gridxyz|blockxyz", CellType::Triple},
      {"totalrangetime", CellType::Time},
      {"detail|totalgpuops|avggpuops|avgrangelvl|avgnumchild", CellType::Number},
      // Of reports that list the kernels once more.
      {"repeats|nvtxrange|nvtxinst|kerninst|apiname|tavg"},
  });
  return columns;
}

struct Recording {
  std::string file;
  Draft* summary = nullptr;
  Draft* trace = nullptr;
  std::set<std::string> reports;
  // Which report gave the rows of each kind. Some reports repeat the rows of others.
  std::map<Kind, std::string> source_of;
};

// The runs of one process's output.
class Recordings {
 public:
  explicit Recordings(Drafts& drafts) : drafts_(drafts) {}

  void begin(std::string_view file) { current_ = {.file = std::string(file)}; }
  void name_file(std::string_view file) {
    if (!current_.file.empty() && current_.file != file) begin(file);
    current_.file = file;
  }

  // A report that comes a second time belongs to the next recording.
  Draft& draft_for(const std::string& report, Draft* Recording::*which, const Wrapper& wrapper,
                   const Heading& heading) {
    if (current_.reports.contains(report)) begin("");
    current_.reports.insert(report);
    Draft*& draft = current_.*which;
    if (!draft) {
      draft = &drafts_.add("nsys-stats", wrapper, heading);
      if (!current_.file.empty())
        draft->own_name = current_.file + (which == &Recording::trace ? " trace" : "");
    }
    return *draft;
  }

  bool is_source_of(Kind kind, const std::string& report) {
    return kind == Kind::Other ||
           current_.source_of.try_emplace(kind, report).first->second == report;
  }

 private:
  Drafts& drafts_;
  Recording current_;
};

std::string title_of(const Header& header, std::string_view key) {
  const auto index = header.index_of(key);
  return index ? to_lower(header.columns[*index].title) : "";
}

// The nearest line that names a report.
std::string report_title(const std::vector<std::string_view>& above) {
  static const Pattern title(R"(Statistics|Summary|Executing '|with \[.*\.py\])");
  const auto line =
      std::ranges::find_if(above, [](std::string_view text) { return title.occurs_in(text); });
  return line == above.end() ? "" : std::string(*line);
}

// Early versions give the unit once: on the total, or only in the title.
void spread_unit(Header& header, const std::string& title) {
  static const Pattern in_title(R"((?i)\b(\w+seconds|[kmg]i?b|bytes)\))");
  std::string unit(header.unit_of(header.has("total") ? "total" : "totaltime"));
  if (const auto found = in_title.find(title); found && unit.empty()) unit = (*found)[1];
  for (Column& column : header.columns) {
    if (!is_one_of(column.key, "totaltime|total|avg|med|min|max|stddev")) continue;
    if (column.unit.empty()) column.unit = unit;
    // With --timeunit, or once someone has retyped them, cells can carry units.
    column.type = CellType::Reading;
  }
}

class Report final : public Table {
 public:
  Report(Header columns, std::string_view title, Heading heading, Recordings& recordings)
      : Table(std::move(columns)),
        title_(to_lower(title)),
        heading_(std::move(heading)),
        recordings_(recordings) {}

 private:
  // The table must have joined its run before the next report starts one.
  std::optional<Verdict> read_special(const Line& line) override {
    const bool is_next =
        starts_with_any(trim(line.text), "Processing |Generat|** |Running |NOTICE") ||
        contains(line.text, "' stats report") ||
        (contains(line.text, "Duration") && read_trace_header(line.text));
    return is_next ? std::optional(Verdict::Ended) : std::nullopt;
  }

  bool is_by_size() const { return !header().has("totaltime"); }

  void add_row(const Row& row) override {
    const Kind kind = kind_of(row);
    if (!draft_) join_recording(kind);
    if (is_by_size()) return add_sizes(row);
    SummaryRow read = timed_row(row, kind, row.time("totaltime"));
    shares_.add(row);
    read.attributes = row.attributes("stddev|style|launch|totalrangetime|detail");
    const bool is_new =
        recordings_.is_source_of(kind == Kind::Memset ? Kind::Memcpy : kind, report_);
    // The two styles of range can have a report each.
    if (is_new || (kind == Kind::Range && !header().has("style")))
      draft_->run.summary.rows.push_back(std::move(read));
  }

  // Sizes become readings of the device, since a row has no field for them.
  void add_sizes(const Row& row) {
    for (const char* key : {"total", "avg", "med", "min", "max"}) {
      if (is_missing(row.text(key))) continue;
      Metric metric{.section = "Memory operations by size",
                    .name = std::string(row.text("name")) + ": " + key};
      set_reading(metric, row.text(key), header().unit_of(key), SizeBase::Decimal, row.style);
      draft_->run.metrics.push_back(std::move(metric));
    }
  }

  Kind kind_of(const Row& row) const {
    const std::string_view name = row.text("name");
    if (header().has("category"))
      return contains(row.text("category"), "API") ? Kind::Api : gpu_work_kind(name);
    if (header().has("totalrangetime")) return Kind::GpuRange;
    if (title_of(header(), "name") == "range" || header().has("style")) return Kind::Range;
    if (gpu_work_kind(name) != Kind::Kernel) return gpu_work_kind(name);
    if (contains_any(title_, "kernel|kern_|kernsum")) return Kind::Kernel;
    if (is_api_name(name) || contains_any(title_, "cuda api|cuda_api|cudaapi")) return Kind::Api;
    const bool is_other_report =
        contains_any(title_, "mpi|openmp|openacc|vulkan|opengl|dx1|syscall|osrt");
    return title_of(header(), "calls") == "instances" && !is_other_report ? Kind::Kernel
                                                                          : Kind::Other;
  }

  void join_recording(Kind first_kind) {
    const bool is_mixed = header().has("category") || is_by_size() || first_kind == Kind::Memset;
    report_ = kind_name(is_mixed ? Kind::Memcpy : first_kind);
    for (const char* key : {"category", "launch", "total", "style"})
      report_ += header().has(key) ? key : "";
    if (header().has("category")) report_ += contains(title_, "api") ? "api" : "";
    // Only their titles tell these apart.
    if (first_kind == Kind::Other || first_kind == Kind::Range)
      report_ += title_.substr(title_.find_last_of("/]") + 1);
    draft_ = &recordings_.draft_for(report_, &Recording::summary, wrapper(), heading_);
  }

  Draft& complete() override {
    if (draft_) shares_.check(draft_->run.diagnostics);
    return draft_ ? *draft_
                  : recordings_.draft_for("unread " + title_, &Recording::summary, wrapper(),
                                          heading_);
  }

  std::string title_;  // In lower case.
  Heading heading_;
  Recordings& recordings_;
  std::string report_;  // The same for two tables of one report.
  Draft* draft_ = nullptr;
  Shares shares_;
};

class NsysStats final : public Tool {
 public:
  using Tool::Tool;

  std::string_view hint() const override { return hint_; }

  std::unique_ptr<Block> start(const Line& line) override {
    if (read_file_name(line.text)) return nullptr;
    if (auto trace = read_trace_header(line.text)) {
      if (!is_nsys_trace(*trace)) return nullptr;
      const Wrapper wrapper(trace->prefix);
      const char* report = trace->has("device") ? "gpu trace"
                           : trace->has("end")  ? "range trace"
                                                : "api trace";
      return make_trace_table(*trace,
                              recordings_of(wrapper).draft_for(report, &Recording::trace, wrapper,
                                                               context().heading(wrapper)));
    }
    auto header = read_header(line.text, nsys_columns());
    if (!header) return nullptr;
    if (header->has("repeats")) {
      context().drafts.note_unread(
          line.place, "an nsys report that only regroups kernels; use --report cuda_gpu_kern_sum");
      return nullptr;
    }
    if (!is_summary(*header)) return nullptr;
    const Wrapper wrapper(header->prefix);
    const std::vector<std::string_view> above = context().recent.above(wrapper);
    const std::string title = report_title(above);
    spread_unit(*header, title);
    return std::make_unique<Report>(std::move(*header), title, find_heading(above),
                                    recordings_of(wrapper));
  }

 private:
  static bool is_summary(const Header& header) {
    if (!header.has("calls") || (!header.has("name") && !header.has("time%"))) return false;
    if (header.has("total"))
      return title_of(header, "name") == "operation" || title_of(header, "calls") == "operations";
    // A bare "Time" is nvprof's.
    const std::string total = title_of(header, "totaltime");
    return total.starts_with("total") || contains(total, "(ns)");
  }

  bool read_file_name(std::string_view line) {
    static const Pattern named(
        R"((Generating '\S*nsys-report|Saving temporary ")|)"
        R"((?:Generating SQLite file |Processing \[|\[\d+/\d+\] \[=*100%\] )(?:\S*/)?([^/]+?)\.(?:sqlite|nsys-rep))");
    const auto found = named.find(line);
    if (!found) return false;
    Recordings& recordings = recordings_of(Wrapper(in_front_of((*found)[0], line)));
    if ((*found)[1].empty()) {
      recordings.name_file((*found)[2]);
    } else {
      recordings.begin("");
    }
    return true;
  }

  Recordings& recordings_of(const Wrapper& wrapper) {
    return recordings_.try_emplace(wrapper.speaker(), context().drafts).first->second;
  }

  const std::string hint_ =
      R"(nsys-report|\.sqlite\] with|generating sqlite|100%\] .*\.nsys-rep|)"
      R"(time~(?:num[ _]calls|instances|operations|total[ _](?:range[ _])?time)\b|\btime \(ns\)~calls|)"
      R"(total[ _]time~(?:calls|count|avg|time)~|\b(?:instances|calls|count|operations)~(?:total[ _]time|(?:avg|average)~(?:med|min))|)" +
      std::string(kTraceHint);
  std::map<std::string, Recordings> recordings_;  // By speaker.
};

}  // namespace

std::unique_ptr<Tool> make_nsys_stats(Context& context) {
  return std::make_unique<NsysStats>(context);
}

}  // namespace warpsight::text
