#include "analysis/run/notes.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/units.h"

namespace warpsight {

std::string describe(const Diagnostic& diagnostic) {
  const std::string first = diagnostic.places.empty() ? "" : "; first: " + diagnostic.places[0];
  if (diagnostic.count == 1 && first.empty()) return diagnostic.message;
  return fmt::format("{} ({}{})", diagnostic.message, format_count(diagnostic.count), first);
}

std::vector<std::string> printed_table_notes(const Run& run) {
  std::vector<std::string> notes;
  if (run.format != "pytorch-table") return notes;
  const auto any_with_gpu_time = [&](Kind kind) {
    return std::ranges::any_of(run.summary.rows, [kind](const SummaryRow& row) {
      return row.kind == kind && row.gpu_total > 0;
    });
  };
  if (any_with_gpu_time(Kind::Overhead)) {
    notes.emplace_back(
        "PyTorch credits overhead rows with their parent's GPU work a second time, so GPU totals "
        "are too high. Self GPU of ops and kernels is right.");
  }
  if (any_with_gpu_time(Kind::GpuRange)) {
    notes.emplace_back(
        "A gpu_range row is the span of a record_function range on the GPU, gaps included. It is "
        "not part of GPU time.");
  }
  return notes;
}

}  // namespace warpsight
