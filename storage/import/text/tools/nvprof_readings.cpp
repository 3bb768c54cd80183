#include "storage/import/text/tools/nvprof_readings.h"

#include <algorithm>
#include <set>

#include "storage/import/text/table/table.h"
#include "storage/import/text/tools/trace_table.h"
#include "storage/import/text/values/pattern.h"
#include "storage/import/text/values/words.h"

namespace warpsight::text {
namespace {

bool is_of_kernels(const Header& header) {
  return header.has("invocations") && header.has("metricname");
}
bool is_of_launches(const Header& header) {
  return header.has("context") && header.has("stream") && header.has("kernel");
}
bool is_unified_memory(const Header& header) {
  return header.has("count") && header.has("totalsize");
}
bool is_system(const Header& header) {
  return header.has("count") && header.has("avg") && header.has("min") && header.has("max") &&
         header.columns.size() <= 6 && !header.has("name");
}

// The column that says what a row is has no title in some of these tables.
Header with_name_column(Header header) {
  if (header.has("name") || header.has("metricname") || is_of_launches(header)) return header;
  const Column name{.key = "name", .type = CellType::Name};
  const auto untitled = std::ranges::find(header.columns, "", &Column::title);
  if (untitled == header.columns.end()) {
    header.columns.insert(header.columns.begin(), name);
  } else {
    *untitled = name;
  }
  return header;
}

Header with_free_units(Header header) {
  for (Column& column : header.columns) {
    if (is_one_of(column.key, "avg|min|max")) column.type = CellType::Reading;
  }
  return header;
}

class ReadingsTable final : public Table {
 public:
  ReadingsTable(Header columns, Draft& draft, std::string device)
      : Table(with_free_units(with_name_column(std::move(columns)))),
        draft_(draft),
        device_(std::move(device)) {
    // A run with both events and metrics lists its kernels twice.
    for (const SummaryRow& row : draft.run.summary.rows) listed_before_.insert(row.name);
  }

 private:
  // In the text layout, lines between the rows name the device and the kernel.
  std::optional<Verdict> read_special(const Line& line) override {
    const std::string_view text = trim(line.text);
    if (starts_with_any(text, "==|Total CPU |\"==") && !contains(text, "Warning"))
      return Verdict::Ended;
    const std::string_view device = nvprof_device_line(text);
    const std::size_t kernel = text.find("Kernel: ");
    if (device.empty() && kernel != 0) return std::nullopt;
    if (!is_of_kernels(header())) return Verdict::Ended;
    flush_rows();
    if (!device.empty()) device_ = device;
    if (kernel != std::string_view::npos) kernel_ = trim(text.substr(text.find(' ', kernel)));
    return Verdict::Taken;
  }

  void add_row(const Row& row) override {
    if (header().has("device")) device_ = row.text("device");
    if (header().has("kernel")) kernel_ = row.text("kernel");
    add_numbered_device(draft_, device_);
    if (is_of_launches(header())) return add_launch(row);
    if (is_of_kernels(header())) return add_kernel_metric(row);
    if (is_unified_memory(header())) return add_unified_memory(row);
    // "SM Clock (MHz)"
    const std::string_view title = row.text("name");
    const std::size_t unit = std::min(title.find('('), title.size());
    add_statistics(row, "System", std::string(trim(title.substr(0, unit))),
                   strip(title.substr(unit), "()"));
  }

  void add_kernel_metric(const Row& row) {
    const auto calls = row.count("invocations");
    add_statistics(row, header().has("total") ? "Events" : "Metrics",
                   std::string(row.text("metricname")), "");
    if (kernel_.empty() || listed_before_.contains(kernel_)) return;
    if (!kernels_.insert(device_ + kernel_).second) return;
    draft_.run.summary.rows.push_back({.name = kernel_, .kind = Kind::Kernel, .calls = calls});
  }

  // With --print-gpu-trace, each launch has a row and each metric a column.
  void add_launch(const Row& row) {
    for (std::size_t i = 0; i < header().columns.size(); ++i) {
      const Column& column = header().columns[i];
      if (!column.key.empty() || column.title.empty()) continue;
      if (Metric* metric = add("Metrics", column.title, row.cells[i], column.unit))
        metric->launch = launches_;
    }
    ++launches_;
    std::vector<SummaryRow>& rows = draft_.run.summary.rows;
    if (kernels_.insert(kernel_).second)
      rows.push_back({.name = kernel_, .kind = Kind::Kernel, .calls = 0});
    SummaryRow& kernel = *std::ranges::find(rows, kernel_, &SummaryRow::name);
    kernel.calls = kernel.calls.value_or(0) + 1;
  }

  void add_unified_memory(const Row& row) {
    for (std::size_t i = 0; i < header().columns.size(); ++i) {
      const Column& column = header().columns[i];
      if (!is_numeric(column.type)) continue;
      add("Unified Memory", std::string(row.text("name")) + ": " + column.title, row.cells[i],
          column.unit);
    }
  }

  // The average under the plain name, and the extremes where they differ from it.
  void add_statistics(const Row& row, const std::string& section, const std::string& name,
                      std::string_view unit) {
    add(section, name, row.text("avg"), unit);
    for (const char* key : {"min", "max", "total"}) {
      if (row.text(key) != row.text("avg"))
        add(section, name + " (" + key + ")", row.text(key), unit);
    }
  }

  Metric* add(const std::string& section, const std::string& name, std::string_view text,
              std::string_view unit) {
    static const Pattern level(R"(^\w+ \((\d{1,2})\)$)");
    if (is_missing(text)) return nullptr;
    Metric metric{.kernel = kernel_, .device = device_, .section = section, .name = name};
    set_reading(metric, text, unit, SizeBase::Binary, style());
    if (const auto found = level.find(text))
      metric.value = static_cast<double>(*parse_integer((*found)[1]));
    return &draft_.run.metrics.emplace_back(std::move(metric));
  }

  Draft& complete() override { return draft_; }

  Draft& draft_;
  std::string device_;
  std::string kernel_;
  std::set<std::string> listed_before_;
  std::set<std::string> kernels_;
  std::int64_t launches_ = 0;
};

}  // namespace

bool is_nvprof_readings(const Header& header) {
  return is_of_kernels(header) || is_of_launches(header) || is_unified_memory(header) ||
         is_system(header);
}

std::unique_ptr<Block> make_nvprof_readings(Header header, Draft& draft, std::string device) {
  return std::make_unique<ReadingsTable>(std::move(header), draft, std::move(device));
}

std::string_view nvprof_device_line(std::string_view line) {
  static const Pattern device(R"re(Device "+([^"]+ \(\d+\))")re");
  const auto found = device.find(line);
  return found ? (*found)[1] : std::string_view();
}

}  // namespace warpsight::text
