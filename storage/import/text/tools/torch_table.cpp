#include <algorithm>
#include <utility>

#include "storage/import/text/table/table.h"
#include "storage/import/text/tools/tools.h"
#include "storage/import/text/tools/torch_rows.h"
#include "storage/import/text/values/pattern.h"
#include "storage/import/text/values/words.h"

namespace warpsight::text {
namespace {

// The columns of all generations. `gpu` is the word for the device: "cuda", "xpu", ...
Vocabulary torch_columns(const std::string& gpu) {
  const auto with_gpu = [&gpu](std::string titles) {
    for (auto at = titles.find('*'); at != std::string::npos; at = titles.find('*'))
      titles.replace(at, 1, gpu);
    return titles;
  };
  return Vocabulary({
      {"name", CellType::Name},
      {"overloadname", CellType::Word, Presence::Optional},
      {with_gpu("share|selfcpu%|selfcputotal%|cputotal%|self*%|*total%"), CellType::Percent},
      {with_gpu("average|cputimeavg|cputime|*timeavg|*time"), CellType::Time},
      {"selfcpu|selfcputotal", CellType::Time},
      {"cputotal", CellType::Time},
      {with_gpu("selfgpu|self*"), CellType::Time},
      {with_gpu("gputotal|*total"), CellType::Time},
      {"cpumem", CellType::Bytes},
      {"selfcpumem", CellType::Bytes},
      {with_gpu("gpumem|*mem"), CellType::Bytes},
      {with_gpu("selfgpumem|self*mem"), CellType::Bytes},
      {"calls|ofcalls|numberofcalls", CellType::Count},
      {"nodeid", CellType::Number},
      {"inputshapes", CellType::Shapes, Presence::Optional},
      {"sourcelocation", CellType::Rest, Presence::Optional},
      {"totalflops|totalkflops|totalmflops|totalgflops|totaltflops|totalpflops", CellType::Number},
      {"floprate|flops|kflops|mflops|gflops|tflops|pflops", CellType::Number},
  });
}

std::string device_word(std::string_view header) {
  static const Pattern self(R"((?i)self[ _]+([a-z][a-z0-9]*))");
  for (auto found = self.find(header); found;) {
    std::string word = to_lower((*found)[1]);
    if (word != "cpu") return word;
    found = self.find(header, in_front_of((*found)[1], header).size());
  }
  return "cuda";  // Tables with no "Self" for the device are older than all other devices.
}

// "Total MFLOPs" → 6
int flops_shift(std::string_view title) {
  const std::string lower = to_lower(title);
  const std::size_t end = lower.find("flops");
  if (end == std::string::npos || end == 0) return 0;
  const std::size_t prefix = std::string_view("kmgtp").find(lower[end - 1]);
  return prefix == std::string_view::npos ? 0 : 3 * static_cast<int>(prefix + 1);
}

bool is_stack_frame(std::string_view text) {
  static const Pattern frame(R"(^(?:\S+\(\d+\): |<built-in |<string>|nn\.Module: |\.\.\.\S))");
  return frame.occurs_in(text) && longest_run_of_numbers(text) < 2;
}

class TorchTable final : public Table {
 public:
  TorchTable(Header columns, Context& context)
      : Table(std::move(columns)),
        draft_(context.drafts.add("pytorch-table", wrapper(), context.heading(wrapper()))) {}

 private:
  std::optional<Verdict> read_special(const Line& line) override {
    const std::string_view text = trim(line.text);
    if (contains(text, "time total") && read_footer(line)) return Verdict::Taken;
    if (has_footer_) return Verdict::Ended;
    if (!header().has("sourcelocation")) return std::nullopt;
    if (is_stack_frame(text) && continue_cell("sourcelocation", text)) return Verdict::Taken;
    // With no numbers to go by, any sentence would pass for a name and a frame.
    const bool is_prose = header().columns.size() == 2 && contains(text, " ") && !is_rule(text) &&
                          !contains_any(text, "): |<built-in|nn.Module");
    return is_prose ? std::optional(Verdict::Ended) : std::nullopt;
  }

  bool read_footer(const Line& line) {
    static const Pattern footer(R"((\w+) time total\W*?([\d.,]+ ?[^\s\d,;|*"'`\\<]*))");
    const auto found = footer.find(line.text);
    if (!found) return false;
    has_footer_ = true;
    Summary& summary = draft_.run.summary;
    try {
      const std::string_view time = strip((*found)[2], ", ");
      ((*found)[1] == "CPU" ? summary.cpu_self : summary.gpu_time) = read_time(time, "", style());
    } catch (const BadValue& bad) {
      report(bad, line.place);
    }
    return true;
  }

  void add_row(const Row& row) override {
    SummaryRow read{.name = std::string(row.text("name")),
                    .calls = row.count("calls"),
                    .cpu_self = row.time("selfcpu"),
                    .cpu_total = row.time("cputotal"),
                    .gpu_self = row.time("selfgpu"),
                    .gpu_total = row.time("gputotal"),
                    .cpu_memory_self = row.bytes("selfcpumem", SizeBase::Binary),
                    .cpu_memory_total = row.bytes("cpumem", SizeBase::Binary),
                    .gpu_memory_self = row.bytes("selfgpumem", SizeBase::Binary),
                    .gpu_memory_total = row.bytes("gpumem", SizeBase::Binary),
                    .shapes = std::string(row.text("inputshapes")),
                    .stack = std::string(row.text("sourcelocation")),
                    .attributes = row.attributes("overloadname|nodeid|floprate")};
    if (const auto flops = header().index_of("totalflops")) {
      read.flops =
          read_count(row.cells[*flops], row.style, flops_shift(header().columns[*flops].title));
    }
    draft_.run.summary.rows.push_back(std::move(read));
  }

  Draft& complete() override {
    classify_torch_rows(draft_.run.summary);
    check_torch_totals(draft_.run.summary, draft_.run.diagnostics);
    return draft_;
  }

  Draft& draft_;
  bool has_footer_ = false;
};

class TorchTables final : public Tool {
 public:
  using Tool::Tool;

  std::string_view hint() const override {
    return R"(\bname~(?:self[ _]\w+|(?:cpu|cuda|xpu)[ _](?:total|time|mem)|source location|input shapes|# of calls)|)"
           R"(self[ _]\w+(?:[ _]total)?[ _]?%|cpu[ _]total[ _]?%|cpu[ _]time[ _]avg|(?:total|cpu|cuda|mem|calls)~name(?:~|$))";
  }

  std::unique_ptr<Block> start(const Line& line) override {
    if (std::string device = device_word(line.text); device != device_) {
      columns_ = torch_columns(device);
      device_ = std::move(device);
    }
    auto header = read_header(line.text, columns_);
    if (!header) return nullptr;
    if (!header->has("name")) {
      if (header->known_columns() > 2)
        context().drafts.note_unread(line.place, "a PyTorch table with no Name column");
      return nullptr;
    }
    // PyTorch prints the heads of these two columns in one order and their cells in the other.
    const auto stack = header->index_of("sourcelocation");
    if (stack && header->index_of("totalflops") == *stack + 1 &&
        header->separator == Header::kBlanks) {
      std::swap(header->columns[*stack], header->columns[*stack + 1]);
    }
    return std::make_unique<TorchTable>(std::move(*header), context());
  }

 private:
  std::string device_ = "cuda";
  Vocabulary columns_ = torch_columns(device_);
};

}  // namespace

std::unique_ptr<Tool> make_torch_tables(Context& context) {
  return std::make_unique<TorchTables>(context);
}

}  // namespace warpsight::text
