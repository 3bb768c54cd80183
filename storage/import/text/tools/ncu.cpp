// Nsight Compute prints text, CSV with a row for each metric, or CSV with a row for each launch.

#include <algorithm>
#include <deque>
#include <map>

#include "storage/import/text/table/table.h"
#include "storage/import/text/tools/ncu_text.h"
#include "storage/import/text/tools/tools.h"
#include "storage/import/text/values/pattern.h"
#include "storage/import/text/values/words.h"

namespace warpsight::text {
namespace {

// Nsight Compute never prints three decimals, so "11,200" is a whole number.
constexpr auto kNcuNumbers = NumberStyle::Fallback::English;

const Vocabulary& ncu_columns() {
  constexpr Presence kOptional = Presence::Optional;
  static const Vocabulary columns({
      {"id", CellType::Count},
      {"invocations", CellType::Count},
      {"kernelname|functionname", CellType::Name},
      {"device"},
      {"gridsize"},
      {"blocksize"},
      {"sectionname"},
      {"metricname"},
      {"metricunit"},
      {"metricvalue|average", CellType::Reading},
      {"minimum", CellType::Reading},
      {"maximum", CellType::Reading},
      {"ruletype", CellType::Text, kOptional},
      {"ruledescription", CellType::Text, kOptional},
      {"other|processid|processname|hostname|kerneltime|context|stream|cc|bodyitemlabel|rulename|"
       "estimatedspeeduptype|estimatedspeedup",
       CellType::Text, kOptional},
  });
  return columns;
}

class CsvTable final : public Table {
 public:
  CsvTable(Header columns, NcuReport& report)
      : Table(std::move(columns), kNcuNumbers), report_(report) {}

 private:
  void add_row(const Row& row) override {
    const auto id = row.count("id");
    const std::int64_t invocations =
        std::min<std::int64_t>(row.count("invocations").value_or(1), 1'000'000'000);
    std::string launch;
    for (const char* key : {"id", "kernelname", "device", "gridsize", "blocksize"})
      launch += std::string(row.text(key)) + '\n';
    const bool is_wide = !header().has("metricname");
    if (is_wide || launch != launch_) {
      launch_ = std::move(launch);
      report_.begin_launch(
          {std::string(row.text("kernelname")), id, std::string(row.text("device")), invocations});
      if (!row.text("gridsize").empty())
        report_.add("Launch", "Grid", "", row.text("gridsize"), row.place);
      if (!row.text("blocksize").empty())
        report_.add("Launch", "Block", "", row.text("blocksize"), row.place);
    }
    if (is_wide) return add_columns(row);
    const std::string_view section = row.text("sectionname");
    const std::string name(row.text("metricname"));
    if (name.empty())
      return report_.add(section, row.text("ruletype"), "", row.text("ruledescription"), row.place);
    report_.add(section, name, row.text("metricunit"), row.text("metricvalue"), row.place);
    if (row.text("minimum") == row.text("maximum")) return;
    report_.add(section, name + " (min)", row.text("metricunit"), row.text("minimum"), row.place);
    report_.add(section, name + " (max)", row.text("metricunit"), row.text("maximum"), row.place);
  }

  void add_columns(const Row& row) {
    for (std::size_t i = 0; i < row.cells.size(); ++i) {
      const Column& column = header().columns[i];
      if (!column.key.empty() || column.title.empty() || row.cells[i].empty()) continue;
      // The application's export has "gpu__time_duration.sum [us]".
      report_.add("", column.title.substr(0, column.title.find(" [")), column.unit, row.cells[i],
                  row.place);
    }
  }

  Draft& complete() override { return report_.draft(); }

  NcuReport& report_;
  std::string launch_;  // What the rows of the current launch have in common.
};

class Ncu final : public Tool {
 public:
  using Tool::Tool;

  std::string_view hint() const override {
    return R"(==prof== connected|, context \d+, stream \d|, invocations \d|metric[ _]name~metric[ _]unit|)"
           R"(\bid~(?:process[ _]id|kernel[ _]name|function[ _]name)|(?:kernel|function)[ _]name~(?:id\b|host|context|device|\w+__)|)"
           R"(metric[ _](?:name~metric[ _]value|unit~metric[ _]name))";
  }

  std::unique_ptr<Block> start(const Line& line) override {
    // The name is followed by the time of day, or in newer versions by the grid and the block.
    static const Pattern launch(
        R"((?:, \d{4}-\w+-\d+ [\d:]+| (\([\d, ]+\))x(\([\d, ]+\)))(?:, Context \d+, Stream \d+)?)"
        R"((?:, Device (\d+), CC [\d.]+)?(?:, Invocations (\d{1,9}))?[ |]*$|, Context \d+, Stream \d+[ |]*$)");
    if (const std::size_t at = line.text.find("==PROF== Connected"); at != std::string_view::npos) {
      const Wrapper wrapper(line.text.substr(0, at));
      sessions_[wrapper.speaker()] = {.wrapper = wrapper, .heading = context().heading(wrapper)};
      return nullptr;
    }
    if (const auto found = launch.find(line.text)) return start_launch(line, *found);
    if (auto header = read_header(line.text, ncu_columns());
        header && header->separator != Header::kBlanks) {
      return start_csv(std::move(*header));
    }
    const std::size_t title = line.text.find("Metric Name ");
    if (title == std::string_view::npos) return nullptr;
    const Wrapper wrapper(line.text.substr(0, title));
    return make_ncu_text(wrapper, report_of(wrapper), line.text.substr(title));
  }

  void finish() override {
    for (NcuReport& report : reports_) report.finish();
  }

 private:
  struct Session {
    std::optional<Wrapper> wrapper;  // As seen on ncu's own messages.
    Heading heading;
    NcuReport* report = nullptr;
  };

  std::unique_ptr<Block> start_launch(const Line& line, const Pattern::Groups& found) {
    const auto [tail, grid, block, device, invocations, unused] = found;
    Wrapper wrapper = Wrapper::guessed_from(line.text);
    const std::optional<Wrapper>& seen = sessions_[wrapper.speaker()].wrapper;
    if (seen && !seen->empty() && seen->unwrap(line.text)) wrapper = *seen;
    const std::string_view name = in_front_of(tail, line.text);
    NcuReport& report = report_of(wrapper);
    const auto id = static_cast<std::int64_t>(report.launch_count());
    report.begin_launch({std::string(trim(wrapper.unwrap(name).value_or(name))),
                         invocations.empty() ? std::optional(id) : std::nullopt,
                         std::string(device), parse_integer(invocations).value_or(1)});
    if (!grid.empty()) {
      report.add("Launch", "Grid", "", grid, line.place);
      report.add("Launch", "Block", "", block, line.place);
    }
    return make_ncu_text(wrapper, report);
  }

  std::unique_ptr<Block> start_csv(Header header) {
    const bool is_long = header.has("metricname") && header.has("metricvalue");
    const bool is_wide = header.has("id") && header.has("kernelname") &&
                         header.columns.size() > header.known_columns() &&
                         (header.known_columns() > 4 ||
                          std::ranges::any_of(header.columns, [](const Column& column) {
                            return contains(column.title, "__");
                          }));
    if (!is_wide && !(is_long && (header.has("kernelname") || header.has("metricunit"))))
      return nullptr;
    const Wrapper wrapper(header.prefix);
    // One run has one header.
    Session& session = sessions_[wrapper.speaker()];
    if (session.report) session = {};
    NcuReport& report =
        report_of(wrapper, header.separator == ';' ? NumberStyle::Fallback::Refuse : kNcuNumbers);
    return std::make_unique<CsvTable>(std::move(header), report);
  }

  // A new heading between two kernels starts a new run.
  NcuReport& report_of(const Wrapper& wrapper, NumberStyle::Fallback numbers = kNcuNumbers) {
    Session& session = sessions_[wrapper.speaker()];
    const Heading heading = context().heading(wrapper);
    if (session.report && heading.is_marked) session = {.wrapper = session.wrapper};
    if (!session.report) {
      Draft& draft = context().drafts.add("ncu", wrapper,
                                          session.heading.text.empty() ? heading : session.heading);
      session.report = &reports_.emplace_back(draft, numbers);
    }
    return *session.report;
  }

  std::map<std::string, Session> sessions_;  // By speaker.
  std::deque<NcuReport> reports_;
};

}  // namespace

std::unique_ptr<Tool> make_ncu(Context& context) {
  return std::make_unique<Ncu>(context);
}

}  // namespace warpsight::text
