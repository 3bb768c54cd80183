// Prints random tables in random wrappings and reads them back.

#include <functional>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <rapidcheck.h>

#include "tests/storage/import/text/text_test_support.h"

namespace warpsight::test {
namespace {

using Cells = std::vector<std::string>;
using Lines = std::vector<std::string>;

struct Printed {
  std::vector<Cells> table;  // The header, then the rows.
  std::vector<SummaryRow> expected;
};

int below(int limit) {
  return *rc::gen::resize(100, rc::gen::inRange(0, limit));
}

template <class T>
T one_of(const std::vector<T>& choices) {
  return choices[static_cast<std::size_t>(below(static_cast<int>(choices.size())))];
}

// Names with what trips a reader up: blanks, commas, numbers, quotes and column titles.
std::string random_name(std::string name) {
  for (int words = below(4); words > 0; --words) {
    name += one_of<std::string>(
        {" 12", "<float, 4>", " (x; y)", " Self", " 1.5", " \"q\"", " é", "...", " b"});
  }
  return name;
}

// A time that three decimals of its unit show exactly.
std::pair<Nanos, std::string> random_time() {
  const int thousandths = 1 + below(999'999);
  const auto [unit, factor] =
      one_of<std::pair<std::string, Nanos>>({{"us", 1}, {"ms", 1'000}, {"s", 1'000'000}});
  return {thousandths * factor,
          fmt::format("{}.{:03}{}", thousandths / 1000, thousandths % 1000, unit)};
}

std::string grouped(Nanos number, const std::string& mark) {
  std::string digits = std::to_string(number);
  for (std::size_t at = digits.size(); at > 3; at -= 3) digits.insert(at - 3, mark);
  return digits;
}

Printed torch_table() {
  const bool has_shapes = below(2) == 0;
  Printed printed{{{"Name", "Self CPU %", "Self CPU", "CPU total", "CPU Mem", "# of Calls"}}};
  if (has_shapes) printed.table[0].emplace_back("Input Shapes");
  for (int rows = 1 + below(6); rows > 0; --rows) {
    const auto [self, self_text] = random_time();
    const auto [total, total_text] = random_time();
    const int kilobytes = below(2000) - 1000;
    SummaryRow row{.name = random_name("aten::op"),
                   .kind = Kind::Op,
                   .calls = below(100'000),
                   .cpu_self = self,
                   .cpu_total = total,
                   .cpu_memory_total = kilobytes * 1024};
    printed.table.push_back({row.name, "12.50%", self_text, total_text,
                             fmt::format("{}.00 Kb", kilobytes), std::to_string(*row.calls)});
    if (has_shapes) {
      row.shapes = one_of<std::string>({"[]", "[[2, 300], []]", "[[64, 3, 1"});
      printed.table.back().push_back(row.shapes);
    }
    printed.expected.push_back(row);
  }
  return printed;
}

Printed nvprof_table() {
  Printed printed{{{"Time(%)", "Time", "Calls", "Avg", "Min", "Max", "Name"}}};
  for (int rows = 1 + below(6); rows > 0; --rows) {
    const auto [total, total_text] = random_time();
    const auto [least, least_text] = random_time();
    const SummaryRow row{.name = random_name("void k"),
                         .kind = Kind::Kernel,
                         .calls = below(1000),
                         .gpu_self = total,
                         .gpu_total = total,
                         .min = least,
                         .max = total};
    printed.table.push_back({"50.00%", total_text, std::to_string(*row.calls), least_text,
                             least_text, total_text, row.name});
    printed.expected.push_back(row);
  }
  return printed;
}

Printed nsys_table() {
  const auto [group, point] =
      one_of<std::pair<std::string, std::string>>({{"", "."}, {",", "."}, {".", ","}, {"'", "."}});
  Printed printed{{{"Time (%)", "Total Time (ns)", "Instances", "Med (ns)", "Name"}}};
  for (int rows = 1 + below(6); rows > 0; --rows) {
    const Nanos total = below(one_of<int>({1'000, 1'000'000, 2'000'000'000}));
    const SummaryRow row{.name = random_name("void k"),
                         .kind = Kind::Kernel,
                         .calls = below(5000),
                         .gpu_self = total,
                         .gpu_total = total,
                         .median = below(1'000'000)};
    printed.table.push_back({"50" + point + "0", grouped(total, group), grouped(*row.calls, group),
                             grouped(*row.median, group) + point + "0", row.name});
    printed.expected.push_back(row);
  }
  return printed;
}

std::string in_quotes(const std::string& cell) {
  std::string out = "\"";
  for (const char c : cell) out += c == '"' ? "\"\"" : std::string(1, c);
  return out + "\"";
}

Lines lay_out(const std::vector<Cells>& table) {
  enum Layout { Aligned, Collapsed, Markdown, Commas, Semicolons, Tabs, LayoutCount };
  const int layout = below(LayoutCount);
  const Cells separators = {"  ", " ", " | ", ",", ";", "\t"};
  const auto line_of = [&](Cells cells) {
    for (std::string& cell : cells) {
      if (layout == Aligned) cell = fmt::format("{:>50}", cell);
      if (layout >= Commas && cell.find_first_of(",;\"") != std::string::npos)
        cell = in_quotes(cell);
    }
    const std::string line =
        fmt::format("{}", fmt::join(cells, separators[static_cast<std::size_t>(layout)]));
    return layout == Markdown ? "| " + line + " |" : line;
  };
  Lines lines;
  for (const Cells& cells : table) lines.push_back(line_of(cells));
  if (layout < Commas && below(2) == 0) {
    const std::string rule = line_of(Cells(table[0].size(), std::string(50, '-')));
    lines.insert(lines.begin() + 1, rule);
    lines.push_back(rule);
  }
  return lines;
}

std::string wrap(const Lines& lines) {
  const auto frame = one_of<std::string>(
      {"{0}", "    {0}", "# {0}", "> > {0}", "| {0} | |", "[rank3]:{0}", "node-2: {0}",
       "(Worker pid=77) {0}", "2025-01-31T23:59:{1:02}.5Z {0}", "{1}\t{0}", "\x1B[32m{0}\x1B[0m",
       "2025-01-31 10:00:{1:02},123 INFO {0}"});
  const auto end = one_of<std::string>({"\n", "\r\n", "\r", "\n\n"});
  std::string text = one_of<std::string>({"", "Sign in\n1\n2\n", "```text\n"});
  int number = 8;
  for (const std::string& line : lines)
    text += fmt::format(fmt::runtime(frame), line, ++number) + end;
  return text + one_of<std::string>({"", "```\n", "Done in 3 s\n"});
}

std::string random_input(std::vector<SummaryRow>& expected) {
  const Printed printed = one_of<Printed (*)()>({torch_table, nvprof_table, nsys_table})();
  expected = printed.expected;
  return wrap(lay_out(printed.table));
}

void check(const std::function<void()>& property) {
  rc::detail::TestParams fixed;
  fixed.seed = 1;
  fixed.maxSuccess = 200;
  fixed.disableShrinking = true;
  const auto result = rc::detail::checkTestable(property, rc::detail::TestMetadata(), fixed);
  rc::detail::FailureResult failure;
  result.match(failure);
  EXPECT_TRUE(result.is<rc::detail::SuccessResult>()) << failure.description;
}

TEST(TextRoundTrip, ReadsBackWhatWasPrinted) {
  check([] {
    std::vector<SummaryRow> expected;
    const std::string input = random_input(expected);
    RC_LOG() << input;
    const auto run = import_one(input);
    RC_ASSERT(run.summary.rows == expected);
    RC_ASSERT(run.diagnostics.count(DiagnosticCode::Dropped) == 0);
  });
}

TEST(TextRoundTrip, KeepsTheRowsBeforeACut) {
  check([] {
    std::vector<SummaryRow> expected;
    std::string input = random_input(expected);
    input.resize(static_cast<std::size_t>(below(static_cast<int>(input.size()))));
    RC_LOG() << input;
    if (import_error(input) != "accepted") return;
    const auto rows = import_one(input).summary.rows;
    RC_ASSERT(rows.size() <= expected.size());
    RC_ASSERT(std::equal(rows.begin(), rows.end() - 1, expected.begin()));
  });
}

}  // namespace
}  // namespace warpsight::test
