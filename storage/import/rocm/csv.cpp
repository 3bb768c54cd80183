#include <algorithm>

#include "base/text.h"
#include "storage/import/core/device_names.h"
#include "storage/import/rocm/agents.h"
#include "storage/import/rocm/csv_table.h"
#include "storage/import/rocm/outputs.h"
#include "storage/import/rocm/rocm_builder.h"
#include "storage/import/rocm/rocprofv3.h"
#include "storage/import/text/scan/line_splitter.h"
#include "storage/import/text/table/delimited.h"
#include "storage/import/text/values/numbers.h"
#include "storage/import/text/values/words.h"

namespace warpsight::rocm {
namespace {

bool has_csv_header(std::string_view head) {
  constexpr std::int64_t kMostLinesAbove = 50;
  bool found = false;
  text::LineSplitter lines([&found](const text::Line& line) {
    found = found || (line.place.line <= kMostLinesAbove && csv_header(line.text));
  });
  lines.feed(head.substr(0, 8192));
  lines.finish();
  return found;
}

// The statistics of all domains have the same columns, so only names tell what a row is.
Kind kind_in_statistics(std::string_view name, std::string_view file) {
  if (name.starts_with("MEMORY_COPY_")) return Kind::Memcpy;
  if (name.starts_with("MEMORY_ALLOCATION_") || name.starts_with("SCRATCH_MEMORY_"))
    return Kind::Other;
  if (contains(file, "marker_api_stats")) return Kind::Range;
  if (contains(file, "_api_stats")) return Kind::Api;
  const bool is_call = text::starts_with_any(name, "hip|__hip|hsa_") &&
                       !text::contains_any(name, "(|<|::|.kd|_kernel");
  return is_call && !contains(file, "kernel_stats") ? Kind::Api : Kind::Kernel;
}

class CsvReader {
 public:
  explicit CsvReader(std::string_view path)
      : file_(path.substr(path.rfind('/') + 1)), rocm_(nullptr) {}

  void read(const text::Line& line, bool lacks_its_end) {
    if (!header_ || contains(line.text, "imestamp") || contains(line.text, "DurationNs")) {
      if (std::optional<CsvHeader> header = csv_header(line.text)) header_ = std::move(header);
      if (!header_ || csv_header(line.text)) return;
    }
    if (text::is_fence(line.text)) return;
    // A range's text can hold a line break.
    const bool goes_on = !open_row_.empty();
    if (goes_on) open_row_.append("\n").append(line.text);
    const text::DelimitedLine row =
        text::split_delimited(goes_on ? open_row_ : line.text, header_->separator);
    if (row.quote_is_open && !lacks_its_end && ++open_lines_ < kMostLinesOfARow) {
      if (!goes_on) open_row_ = line.text;
      return;
    }
    open_row_.clear();
    open_lines_ = 0;
    if (std::ranges::all_of(row.cells, &std::string::empty)) return;
    try {
      check_width(row);
      read_row(CsvRow(*header_, row.cells), lacks_its_end);
      ++rows_;
    } catch (const text::BadValue& bad) {
      const std::string place = line.place.describe() + ": " + bad.value();
      lacks_its_end&& rows_ > 0 ? cut_off(place)
                                : diagnostics().add(DiagnosticCode::Dropped, bad.what(), place);
    }
  }

  void cut_off(std::string_view place = {}) {
    diagnostics().add(DiagnosticCode::Truncated,
                      "The file is cut off; all whole rows before the cut were read", place);
  }

  Run finish(Progress& progress) && {
    if (!open_row_.empty()) cut_off();
    if (rows_ == 0 && diagnostics().all().empty()) throw NotAProfile("its table has no rows");
    if (rows_ == 0) {
      const Diagnostic& first = diagnostics().all()[0];
      throw Error("none of its rows can be read. " + first.message +
                  (first.places.empty() ? "" : " (" + first.places[0] + ')'));
    }
    diagnostics().add(DiagnosticCode::Note, kOnlyAPart);
    const bool is_table = !rocm_.run().summary.rows.empty();
    rocm_.run().format = is_table ? kStatsFormat : kCsvFormat;
    return is_table ? std::move(rocm_.run()) : std::move(rocm_).finish(progress);
  }

 private:
  static constexpr int kMostLinesOfARow = 16;

  Diagnostics& diagnostics() { return rocm_.run().diagnostics; }

  void check_width(const text::DelimitedLine& row) const {
    const std::vector<std::string>& cells = row.cells;
    if (row.quote_is_open || cells.size() < header_->width ||
        !std::all_of(cells.begin() + static_cast<std::ptrdiff_t>(header_->width), cells.end(),
                     [](const std::string& cell) { return cell.empty(); }))
      throw text::BadValue("Rows do not have the columns of the header", cells[0]);
  }

  void read_row(const CsvRow& row, bool may_be_cut) {
    switch (header_->kind) {
      case CsvKind::Counters:
        return rocm_.add_counter(row.name("kernelname"), row.number("dispatchid"),
                                 row.agent("agentid"), row.text("countername"),
                                 row.real("countervalue"));
      case CsvKind::Agents:
        return read_agent(row);
      case CsvKind::Statistics:
        return read_statistics(row);
      case CsvKind::Incomplete:
        throw NotAProfile("its table lacks " + header_->lacks);
      case CsvKind::Other:
        return rocm_.note_unread(row.text("kind").substr(0, 40), 1);
      default:
        break;
    }
    const Span span{row.number("starttimestamp"), row.number("endtimestamp"),
                    row.maybe_number("correlationid").value_or(0)};
    if (may_be_cut && span.end < span.start)
      throw text::BadValue("Rows end before they start", row.text("endtimestamp"));
    const auto given = [&row](std::string_view title) {
      return row.maybe_number(title).value_or(kNoNumber);
    };
    if (header_->kind == CsvKind::Calls) {
      rocm_.add_call(rocm_.gpu().host_thread(given("processid"), given("threadid")),
                     row.text("domain"), row.name("function"), {}, span);
    } else if (header_->kind == CsvKind::Copies) {
      rocm_.add_copy(row.name("direction"),
                     {row.agent("sourceagentid"), row.agent("destinationagentid"),
                      given("streamid"), given("bytes")},
                     span);
    } else {
      rocm_.add_kernel(row.name("kernelname"),
                       {row.agent("agentid"),
                        given("streamid"),
                        given("queueid"),
                        {given("gridsizex"), given("gridsizey"), given("gridsizez")},
                        {given("workgroupsizex"), given("workgroupsizey"), given("workgroupsizez")},
                        given("vgprcount"),
                        std::max(given("ldsblocksize"), given("groupsegmentsize")),
                        std::max(given("scratchsize"), given("privatesegmentsize"))},
                       span);
    }
  }

  void read_agent(const CsvRow& row) {
    if (row.text("agenttype") != "GPU") return;
    add_agent(rocm_.run(), row.number("logicalnodeid"), row.text("productname"),
              [&row](std::string_view key) { return row.maybe_number(text::title_key(key)); });
  }

  void read_statistics(const CsvRow& row) {
    const std::string_view name = row.name("name");
    if (text::is_one_of(name,
                        "KERNEL_DISPATCH|HIP_API|HSA_API|MEMORY_COPY|MARKER_API|MEMORY_ALLOCATION"))
      throw NotAProfile("it has only rocprofv3's totals for each domain; open kernel_stats.csv");
    const auto bounded = [&row](MaybeInteger value) {
      if (value && (*value < 0 || *value > kMaxDuration))
        throw text::BadValue("Rows have a number that is out of range", row.text("name"));
      return value;
    };
    SummaryRow read{.name = valid_utf8(without_descriptor_suffix(name)),
                    .kind = kind_in_statistics(name, file_),
                    .calls = bounded(row.number("calls")),
                    .min = bounded(row.maybe_number("minns")),
                    .max = bounded(row.maybe_number("maxns"))};
    const MaybeNanos total = bounded(row.number("totaldurationns"));
    all_time_ = *bounded(all_time_ + *total);
    if (read.kind == Kind::Memcpy) read.name = copy_name(name);
    (is_gpu_work(read.kind) ? read.gpu_total : read.cpu_total) = total;
    if (is_gpu_work(read.kind)) read.gpu_self = total;
    if (read.kind == Kind::Api) read.cpu_self = total;
    rocm_.run().summary.rows.push_back(std::move(read));
  }

  std::string file_;
  RocmBuilder rocm_;
  std::optional<CsvHeader> header_;
  std::string open_row_;
  int open_lines_ = 0;
  std::int64_t rows_ = 0;
  Nanos all_time_ = 0;
};

std::vector<Run> read_csv(Input& input, Importer& importer) {
  CsvReader reader(input.name());
  bool is_last = false;
  text::LineSplitter lines([&](const text::Line& line) { reader.read(line, is_last); });
  std::string buffer(std::size_t{1} << 18, '\0');
  while (const std::size_t size = input.read(buffer)) lines.feed({buffer.data(), size});
  is_last = true;
  input.cut_off() ? reader.cut_off() : lines.finish();
  std::vector<Run> runs;
  runs.push_back(std::move(reader).finish(importer.progress()));
  return runs;
}

}  // namespace

Format csv_format() {
  return {.recognises = has_csv_header, .read = read_csv, .join_parts = join_csv_files};
}

}  // namespace warpsight::rocm
