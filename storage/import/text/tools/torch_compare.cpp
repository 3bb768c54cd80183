// What torch.utils.benchmark.Compare prints:
//
//   [------------ title ------------]
//                 |  main  |  branch
//   1 threads: ----------------------
//         small   |  33.6  |   31.0
//
//   Times are in microseconds (us).
//
// Each column becomes a run, since columns are what the author set side by side.

#include <map>

#include "storage/import/text/tools/tools.h"
#include "storage/import/text/values/pattern.h"
#include "storage/import/text/values/units.h"
#include "storage/import/text/values/words.h"

namespace warpsight::text {
namespace {

using RunsByColumn = std::map<std::string, Draft*>;

class CompareTable final : public Block {
 public:
  CompareTable(Wrapper wrapped, std::string_view title, Drafts& drafts, RunsByColumn& runs)
      : Block(std::move(wrapped)), title_(title), drafts_(drafts), runs_(runs) {}

  Verdict read(const Line& line) override {
    static const Pattern footer(R"(^Times are in \w+ \((\S+)\))");
    static const Pattern threads(R"(^(\d+) threads?: -)");
    const std::string_view text = trim(line.text);
    if (text.empty()) return Verdict::Passed;
    if (!unit_.empty()) return Verdict::Ended;
    if (const auto found = footer.find(text)) {
      unit_ = (*found)[1];
    } else if (const auto group = threads.find(text)) {
      threads_ = (*group)[1];
      environment_.clear();
    } else if (!contains(text, "|")) {
      return ++other_lines_ > kMostOtherLines || contains(text, "[-") ? Verdict::Ended
                                                                      : Verdict::Passed;
    } else if (columns_.empty()) {
      for (const std::string_view title : split_at(text, '|')) columns_.emplace_back(trim(title));
    } else {
      read_row(split_at(text, '|'), line.place);
    }
    return Verdict::Taken;
  }

  Diagnostics& finish() override {
    // Other programs frame their titles in the same way.
    if (threads_.empty()) return ignored_;
    for (Cell& cell : cells_) {
      try {
        if (unit_.empty()) {
          throw BadValue("A comparison lacks the footer that gives its unit (\"Times are in ...\")",
                         cell.time);
        }
        cell.measurement.median = read_time(cell.time, unit_, style_).value_or(0);
        run_of(cell.column).measurements.push_back(std::move(cell.measurement));
      } catch (const BadValue& bad) {
        report_bad_value(run_of(cell.column).diagnostics, bad, cell.place);
      }
    }
    return columns_.size() > 1 ? run_of(1).diagnostics : ignored_;
  }

 private:
  static constexpr int kMostOtherLines = 3;

  struct Cell {
    std::size_t column;
    std::string time;
    Place place;
    Measurement measurement;
  };

  void read_row(const std::vector<std::string_view>& cells, Place place) {
    if (cells.size() > columns_.size()) {
      return report(DiagnosticCode::Dropped, "Rows have more cells than their table has columns",
                    place);
    }
    const std::string label = label_of(trim(cells[0]));
    for (std::size_t column = 1; column < cells.size(); ++column) {
      // A noisy time is followed by its spread: "33.6 (! 12%)".
      const std::size_t warning = std::min(cells[column].find("(!"), cells[column].size());
      const std::string_view time = trim(cells[column].substr(0, warning));
      if (is_missing(time)) continue;
      if (split_quantity(time)) style_.learn(time);
      Measurement measurement{.label = label, .attributes = {{"threads", threads_}}};
      if (warning < cells[column].size()) {
        measurement.attributes.push_back(
            {"warning", std::string(trim(cells[column].substr(warning)))});
      }
      cells_.push_back({column, std::string(time), place, std::move(measurement)});
    }
  }

  // An environment is named on the first of its rows only: "(main)  small".
  std::string label_of(std::string_view row) {
    const std::size_t end = row.find(")  ");
    if (row.starts_with('(') && end != std::string_view::npos) {
      environment_ = row.substr(0, end + 2);
      row = trim(row.substr(end + 1));
    }
    return (title_.empty() ? "" : title_ + ": ") + environment_ + std::string(row) +
           (threads_ == "1" ? "" : ", " + threads_ + " threads");
  }

  Run& run_of(std::size_t column) {
    Draft*& draft = runs_[wrapper().speaker() + columns_[column]];
    if (!draft)
      draft =
          &drafts_.add("torch-benchmark", wrapper(), {columns_[column], !columns_[column].empty()});
    return draft->run;
  }

  std::string title_;
  Drafts& drafts_;
  RunsByColumn& runs_;
  std::vector<std::string> columns_;  // The first is that of the rows' names.
  std::string threads_;
  std::string environment_;
  std::string unit_;
  std::vector<Cell> cells_;
  NumberStyle style_;
  Diagnostics ignored_;
  int other_lines_ = 0;
};

class Comparisons final : public Tool {
 public:
  using Tool::Tool;

  std::string_view hint() const override { return R"( -+\][ |]*$)"; }

  std::unique_ptr<Block> start(const Line& line) override {
    static const Pattern title(R"(\[-+ (.*) -+\])");
    const auto found = title.find(line.text);
    if (!found) return nullptr;
    return std::make_unique<CompareTable>(Wrapper(in_front_of((*found)[0], line.text)),
                                          trim((*found)[1]), context().drafts, runs_);
  }

 private:
  RunsByColumn runs_;
};

}  // namespace

std::unique_ptr<Tool> make_torch_comparisons(Context& context) {
  return std::make_unique<Comparisons>(context);
}

}  // namespace warpsight::text
