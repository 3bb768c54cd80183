// nvprof announces each process and each section in a banner: "==123== Profiling result:".
// All the tables of one process make one run.

#include <map>
#include <set>

#include "storage/import/text/table/table.h"
#include "storage/import/text/tools/kinds.h"
#include "storage/import/text/tools/nvprof_readings.h"
#include "storage/import/text/tools/shares.h"
#include "storage/import/text/tools/tools.h"
#include "storage/import/text/tools/trace_table.h"
#include "storage/import/text/values/pattern.h"
#include "storage/import/text/values/words.h"

namespace warpsight::text {
namespace {

const Pattern& banner_pattern() {
  static const Pattern banner(R"((?:==(\d+)==|========) +([A-Za-z].*))");
  return banner;
}

const Vocabulary& nvprof_columns() {
  static const Vocabulary columns({
      {"type", CellType::Choice, Presence::Optional,
       "GPU activities:|API calls:|Range:|OpenACC (excl):|OpenACC (incl):|OpenMP (excl):|OpenMP "
       "(incl):"},
      {"time%", CellType::Percent},
      {"time", CellType::Time},
      {"calls", CellType::Count},
      {"avg", CellType::Time},
      {"min", CellType::Time},
      {"max", CellType::Time},
      {"name", CellType::Name},
      {"device"},
      {"kernel", CellType::Name},
      {"context", CellType::Count},
      {"stream", CellType::Count},
      {"correlationid", CellType::Count},
      {"invocations", CellType::Count},
      {"metricname|eventname", CellType::Word},
      {"metricdescription"},
      {"total", CellType::Reading},
      {"count", CellType::Count},
      {"size|avgsize|minsize|maxsize", CellType::Bytes},
      {"totalsize", CellType::Bytes},
      {"totaltime", CellType::Time},
  });
  return columns;
}

// What the banners have said of the process whose results are being printed.
struct Session {
  std::string pid;
  std::string command;
  Heading heading;
  std::string section;  // The latest banner that names one.
  std::string device;
  Draft* tables = nullptr;
  Draft* trace = nullptr;
  std::set<std::string> kinds_of_table;
  bool is_announced = false;  // A banner has come since the latest table.
};

// With the banners cut away, a second table of one kind is another run's.
void expect_banner(Session& session, const std::string& kind_of_table) {
  if (session.kinds_of_table.contains(kind_of_table) && !session.is_announced) session = {};
  session.kinds_of_table.insert(kind_of_table);
}

class SummaryTable final : public Table {
 public:
  SummaryTable(Header columns, Draft& draft, const Session& session)
      : Table(std::move(columns)),
        draft_(draft),
        device_(session.device),
        type_(session.section.starts_with("API calls") ? "API calls" : ""),
        is_within_range_(session.section.starts_with("NVTX")) {}

 private:
  std::optional<Verdict> read_special(const Line& line) override {
    const bool is_banner = contains(line.text, "==") && banner_pattern().occurs_in(line.text);
    return is_banner && !contains(line.text, "Warning") ? std::optional(Verdict::Ended)
                                                        : std::nullopt;
  }

  void add_row(const Row& row) override {
    // The text layout names a type on its first row only.
    if (const std::string_view type = strip(row.text("type"), ":");
        !type.empty() && type != type_) {
      shares_.check(draft_.run.diagnostics);
      type_ = type;
    }
    const Kind kind = kind_of(row.text("name"));
    is_within_range_ = is_within_range_ || kind == Kind::Range;
    SummaryRow read = timed_row(row, kind, row.time("time"));
    // What a range lists below itself was counted in the first table.
    if (is_within_range_ && kind != Kind::Range) return;
    if (!is_within_range_) shares_.add(row);
    read.attributes = row.attributes("");
    if (!device_.empty() && is_gpu_work(kind)) read.attributes.push_back({"Device", device_});
    if (contains(type_, "(incl)")) read.cpu_self.reset();
    if (contains(type_, "(excl)")) read.cpu_total.reset();
    draft_.run.summary.rows.push_back(std::move(read));
  }

  Kind kind_of(std::string_view name) const {
    const std::string type = to_lower(type_);
    if (type == "range") return Kind::Range;
    if (type == "api calls" || (type.empty() && is_api_name(name))) return Kind::Api;
    return type.empty() || type == "gpu activities" ? gpu_work_kind(name) : Kind::Other;
  }

  Draft& complete() override {
    shares_.check(draft_.run.diagnostics);
    return draft_;
  }

  Draft& draft_;
  std::string device_;
  std::string type_;
  bool is_within_range_;
  Shares shares_;
};

class Nvprof final : public Tool {
 public:
  using Tool::Tool;

  std::string_view hint() const override { return hint_; }

  std::unique_ptr<Block> start(const Line& line) override {
    if (read_note(line)) return nullptr;
    if (auto trace = read_trace_header(line.text)) {
      if (is_nsys_trace(*trace)) return nullptr;
      expect_banner(sessions_[Wrapper(trace->prefix).speaker()], "trace");
      Draft& draft = draft_for(*trace, &Session::trace);
      return make_trace_table(std::move(*trace), draft);
    }
    auto header = read_header(line.text, nvprof_columns());
    if (!header) return nullptr;
    Session& session = sessions_[Wrapper(header->prefix).speaker()];
    if (is_nvprof_readings(*header)) {
      // Other programs print counts and averages too.
      const bool is_distinct = header->has("invocations") || header->has("totalsize");
      if (!is_distinct && session.section.empty()) return nullptr;
      if (header->has("invocations"))
        expect_banner(session, header->has("total") ? "events" : "metrics");
      Draft& draft = draft_for(*header, &Session::tables);
      return make_nvprof_readings(std::move(*header), draft, session.device);
    }
    if (!header->has("time") || !header->has("calls") ||
        (!header->has("name") && !header->has("time%")))
      return nullptr;
    expect_banner(session, "summary");
    Draft& draft = draft_for(*header, &Session::tables);
    return std::make_unique<SummaryTable>(std::move(*header), draft, session);
  }

 private:
  // Reads a line that stands between tables.
  bool read_note(const Line& line) {
    static const Pattern total(R"((Total CPU [A-Za-z ]+): (\d+))");
    if (const auto banner = banner_pattern().find(line.text)) {
      read_banner(Wrapper(in_front_of((*banner)[0], line.text)), (*banner)[1],
                  strip((*banner)[2], " \t,;|\""), line.place);
    } else if (const auto found = total.find(line.text)) {
      Draft* draft = sessions_[Wrapper(in_front_of((*found)[0], line.text)).speaker()].tables;
      const auto count = parse_integer((*found)[2]);
      if (!draft || !count) return true;
      draft->run.metrics.push_back({.section = "Unified Memory",
                                    .name = std::string((*found)[1]),
                                    .text = std::string((*found)[2]),
                                    .value = static_cast<double>(*count)});
    } else if (const std::string_view device = nvprof_device_line(line.text); !device.empty()) {
      sessions_[Wrapper(line.text.substr(0, line.text.find("Device \""))).speaker()].device =
          device;
    } else {
      return false;
    }
    return true;
  }

  void read_banner(const Wrapper& wrapper, std::string_view pid, std::string_view text,
                   Place place) {
    Session& session = sessions_[wrapper.speaker()];
    if (text.starts_with("NVPROF is profiling")) {
      // The program's own output follows, and may push the heading out of reach.
      headings_[std::string(pid)] = context().heading(wrapper);
      return;
    }
    const bool has_results = session.tables || session.trace;
    const bool is_other_process = !session.pid.empty() && pid != session.pid && text.ends_with(':');
    if (text.starts_with("Profiling application") || is_other_process ||
        (text.starts_with("Profiling result") && has_results)) {
      auto early = headings_.extract(std::string(pid));
      session = {.pid = std::string(pid),
                 .heading = early ? std::move(early.mapped()) : context().heading(wrapper)};
    }
    session.pid = pid;
    session.is_announced = true;
    if (text.starts_with("Profiling application:")) {
      session.command = trim(text.substr(text.find(':') + 1));
    } else if (text.starts_with("CPU profiling result")) {
      context().drafts.note_unread(place,
                                   "nvprof's tree of CPU samples, which has no kernels or calls; "
                                   "run nvprof without --cpu-profiling");
    } else if (text.ends_with(':')) {
      session.section = text;
      session.device.clear();
    } else if (const std::string_view device = nvprof_device_line(text); !device.empty()) {
      session.device = device;
    }
  }

  Draft& draft_for(const Header& header, Draft* Session::*which) {
    const Wrapper wrapper(header.prefix);
    Session& session = sessions_[wrapper.speaker()];

    session.is_announced = false;
    Draft*& draft = session.*which;
    if (draft) return *draft;
    draft = &context().drafts.add(
        "nvprof-text", wrapper,
        session.heading.text.empty() ? context().heading(wrapper) : session.heading);
    draft->own_name = session.command;
    if (!session.command.empty()) draft->set_metadata("command", session.command);
    if (!session.pid.empty()) draft->set_metadata("pid", session.pid);
    return *draft;
  }

  const std::string hint_ =
      R"((?:==\d+==|========) +(?:nvprof is|api calls|device "|[a-z ]*profiling (?:result|application)|\w+ result:)|)"
      R"(device "+[^"]+ \(\d+\)|total cpu (?:page|thr|rem)|\btime~calls~(?:avg|name)|\bcalls~time~time|)"
      R"(invocations~(?:metric|event|kernel)|\bcount~avg(?:~min|[ _]size)|(?:min~avg|avg[ _]size)~count|context~stream~kernel|)" +
      std::string(kTraceHint);
  std::map<std::string, Session> sessions_;  // By speaker.
  std::map<std::string, Heading> headings_;  // By pid.
};

}  // namespace

std::unique_ptr<Tool> make_nvprof(Context& context) {
  return std::make_unique<Nvprof>(context);
}

}  // namespace warpsight::text
