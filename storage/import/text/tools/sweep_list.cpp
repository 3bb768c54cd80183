// A sweep prints a profiler table for each workload, under a heading that names the implementation
// and the workload. At the end it lists their times without the profiler:
//
//   impl     wl        p50(ms)  ok
//   eager    B1_S128      0.22  True

#include <map>
#include <set>

#include "storage/import/text/table/table.h"
#include "storage/import/text/tools/tools.h"
#include "storage/import/text/values/words.h"

namespace warpsight::text {
namespace {

// The tables that a list can belong to, by each word of their headings.
using RunsByWord = std::map<std::string, std::set<Draft*>, std::less<>>;

class SweepList final : public Table {
 public:
  SweepList(Header columns, Context& context, RunsByWord tables)
      : Table(std::move(columns)),
        tables_(std::move(tables)),
        rest_(context.drafts.add("torch-benchmark", wrapper(), {"p50", false})) {}

 private:
  void add_row(const Row& row) override {
    const MaybeNanos p50 = row.time("p50");
    if (!p50) return;
    Measurement measurement{
        .label = "p50", .median = *p50, .attributes = row.attributes("impl|wl|ok")};
    Draft* owner = only_table_of(row.text("impl"), row.text("wl"));
    if (!owner) {
      measurement.label = trim(std::string(row.text("impl")) + " " + std::string(row.text("wl")));
      owner = &rest_;
    }
    owner->run.measurements.push_back(std::move(measurement));
  }

  Draft* only_table_of(std::string_view impl, std::string_view workload) const {
    const auto of_workload = tables_.find(workload);
    const auto of_impl = tables_.find(impl.empty() ? workload : impl);
    if (of_workload == tables_.end() || of_impl == tables_.end()) return nullptr;
    Draft* only = nullptr;
    for (Draft* table : of_workload->second) {
      if (!of_impl->second.contains(table)) continue;
      if (only) return nullptr;
      only = table;
    }
    return only;
  }

  Draft& complete() override { return rest_; }

  RunsByWord tables_;
  Draft& rest_;  // For rows that have no table.
};

class SweepLists final : public Tool {
 public:
  using Tool::Tool;

  std::string_view hint() const override { return R"(\b(?:wl|workload)~p50)"; }

  std::unique_ptr<Block> start(const Line& line) override {
    static const Vocabulary columns({{"impl|implementation", CellType::Word},
                                     {"wl|workload", CellType::Word},
                                     {"p50", CellType::Time},
                                     {"ok", CellType::Choice, Presence::Always, "True|False"}});
    auto header = read_header(line.text, columns);
    if (!header || !header->has("p50") || !header->has("wl")) return nullptr;
    RunsByWord tables = tables_since_last_list(Wrapper(header->prefix).rank());
    return std::make_unique<SweepList>(std::move(*header), context(), std::move(tables));
  }

 private:
  RunsByWord tables_since_last_list(std::optional<std::int64_t> rank) {
    RunsByWord tables;
    std::deque<Draft>& drafts = context().drafts.all();
    for (std::size_t& at = seen_[rank]; at < drafts.size(); ++at) {
      if (drafts[at].run.rank != rank) continue;
      for (const std::string_view word : split_words(drafts[at].heading.text)) {
        tables[std::string(strip(word, ",:;|()"))].insert(&drafts[at]);
      }
    }
    return tables;
  }

  std::map<std::optional<std::int64_t>, std::size_t> seen_;  // How many runs, for each rank.
};

}  // namespace

std::unique_ptr<Tool> make_sweep_lists(Context& context) {
  return std::make_unique<SweepLists>(context);
}

}  // namespace warpsight::text
