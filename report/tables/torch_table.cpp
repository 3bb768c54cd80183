#include "report/tables/torch_table.h"

#include <algorithm>

#include <fmt/core.h>

#include "analysis/names/activities.h"
#include "report/tables/grid_text.h"

namespace warpsight {
namespace {

constexpr std::size_t kWidestName = 55;
constexpr std::size_t kNumberWidth = 12;

std::string time_text(double nanos) {
  if (nanos >= 1e9) return fmt::format("{:.3f}s", nanos / 1e9);
  return nanos >= 1e6 ? fmt::format("{:.3f}ms", nanos / 1e6) : fmt::format("{:.3f}us", nanos / 1e3);
}

// PyTorch prints a zero where a figure does not apply.
double real(MaybeNanos value) {
  return static_cast<double>(value.value_or(0));
}

std::string share_text(MaybeNanos part, MaybeNanos whole) {
  return fmt::format("{:.2f}%", whole > 0 ? 100 * real(part) / real(whole) : 0.0);
}

std::vector<std::string> cells_of(const OpRow& row, const OpTable& table) {
  const double calls = std::max(1.0, real(row.calls));
  // A wait is no part of the total, so it has no share of it.
  const MaybeNanos cpu_whole = is_wait(row.name, row.kind) ? std::nullopt : table.cpu_self;
  std::vector<std::string> cells = {elide(printable(row.name), kWidestName, "..."),
                                    share_text(row.cpu_self, cpu_whole),
                                    time_text(real(row.cpu_self)),
                                    share_text(row.cpu_total, cpu_whole),
                                    time_text(real(row.cpu_total)),
                                    time_text(real(row.cpu_total) / calls)};
  if (table.gpu_time) {
    // Its readers know a GPU-side range by a self time that equals its total.
    const MaybeNanos self = row.kind == Kind::GpuRange ? row.gpu_total : row.gpu_self;
    cells.insert(cells.end(),
                 {time_text(real(self)), share_text(self, table.gpu_time),
                  time_text(real(row.gpu_total)), time_text(real(row.gpu_total) / calls)});
  }
  cells.push_back(std::to_string(row.calls.value_or(0)));
  return cells;
}

}  // namespace

std::string torch_table(const OpTable& table) {
  std::vector<std::vector<std::string>> lines = {
      {"Name", "Self CPU %", "Self CPU", "CPU total %", "CPU total", "CPU time avg"}};
  if (table.gpu_time)
    lines[0].insert(lines[0].end(), {"Self CUDA", "Self CUDA %", "CUDA total", "CUDA time avg"});
  lines[0].emplace_back("# of Calls");
  const auto grouped =
      std::ranges::find_if(table.rows, [](const OpRow& row) { return !row.group.empty(); });
  if (grouped != table.rows.end())
    lines[0].emplace_back(grouped->group.starts_with('[') ? "Input Shapes" : "Source Location");
  for (const OpRow& row : table.rows) {
    lines.push_back(cells_of(row, table));
    if (grouped != table.rows.end()) lines.back().push_back(printable(row.group));
  }
  std::vector<std::size_t> widths(lines[0].size(), kNumberWidth);
  for (const std::vector<std::string>& line : lines) {
    widths[0] = std::max(widths[0], std::min(kWidestName, display_width(line[0]) + 4));
    if (grouped != table.rows.end())
      widths.back() = std::max(widths.back(), display_width(line.back()));
  }

  std::string rule;
  for (const std::size_t width : widths) rule.append(width, '-').append("  ");
  rule += '\n';
  std::string out = rule;
  for (const std::vector<std::string>& line : lines) {
    for (std::size_t i = 0; i < line.size(); ++i) {
      out.append(widths[i] - std::min(widths[i], display_width(line[i])), ' ')
          .append(line[i])
          .append("  ");
    }
    out.append("\n").append(&line == lines.data() ? rule : "");
  }
  out += rule + "Self CPU time total: " + time_text(real(table.cpu_self)) + "\n";
  if (table.gpu_time) out += "Self CUDA time total: " + time_text(real(table.gpu_time)) + "\n";
  return out;
}

}  // namespace warpsight
