#include "analysis/memory/memory_change.h"

#include <algorithm>
#include <map>
#include <set>

#include <fmt/core.h>

#include "analysis/memory/memory_moment.h"
#include "analysis/memory/memory_wording.h"
#include "analysis/run/run_state.h"
#include "base/statistics.h"
#include "base/units.h"
#include "storage/model/memory_snapshot.h"

namespace warpsight {
namespace {

struct SidePeak {
  MemoryChange::Side figures;
  MemoryPool pool;
};

SidePeak highest_peak(const Executions& executions, const std::stop_token& stop) {
  const auto height = [](const MemoryPool& pool) { return std::pair(!pool.is_host(), pool.peak); };
  SidePeak side{{.lowest_peak = INT64_MAX}};
  for (const std::vector<RunPtr>& runs : executions) {
    std::pair<bool, std::int64_t> own;
    for (const RunPtr& run : runs) {
      std::vector<MemoryPool> pools = memory_pools(*run, stop);
      for (const MemoryPool& pool : pools) side.figures.ran_out |= !pool.failures.empty();
      if (const std::string failure = failure_of(*run); !failure.empty()) {
        side.figures.unfinished = "But the program " + failure + ", perhaps before its peak.";
      } else if (run->diagnostics.count(DiagnosticCode::Truncated) > 0) {
        side.figures.unfinished = "But a run is cut off, perhaps before its peak.";
      }
      own = std::max(own, height(pools[0]));
      if (side.pool.timeline == nullptr || height(pools[0]) > height(side.pool))
        side.pool = std::move(pools[0]);
    }
    side.figures.lowest_peak = std::min(side.figures.lowest_peak, own.second);
  }
  side.figures.device = side.pool.name;
  side.figures.peak = side.pool.peak;
  side.figures.reserved = side.pool.most_reserved();
  return side;
}

// The two sides may have been run in different folders.
std::string function_key(const SourceLine& line) {
  return short_text({line.function, line.file});
}

std::map<std::string, std::set<std::int64_t>> lines_of_functions(const MemoryPool& pool) {
  std::map<std::string, std::set<std::int64_t>> lines;
  for (const MemorySource& source : pool.sources) {
    if (source.line) lines[function_key(*source.line)].insert(source.line->line);
  }
  return lines;
}

// An edit moves the lines below it. So a function is one row unless both sides have the same lines.
std::vector<MemoryChange::Row> changed_rows(const MemoryPool& before, const MemoryPool& after,
                                            MemoryGrouping by) {
  auto lines_before = lines_of_functions(before);
  auto lines_after = lines_of_functions(after);
  std::map<std::string, MemoryChange::Row> found;
  for (const MemoryPool* pool : {&before, &after}) {
    for (const MemoryRow& alive : memory_rows(*pool, memory_at(*pool, pool->peak_time), by)) {
      std::optional<SourceLine> line = pool->sources[alive.largest.source].line;
      if (by != MemoryGrouping::Line) line.reset();
      if (line) {
        const std::set<std::int64_t>& old_lines = lines_before[function_key(*line)];
        const std::set<std::int64_t>& new_lines = lines_after[function_key(*line)];
        if (!old_lines.empty() && !new_lines.empty() && old_lines != new_lines) line->line = 0;
      }
      const std::string name = line ? short_text(*line) : alive.name;
      MemoryChange::Row& row = found[name];
      row.name = name;
      row.where = line;
      (pool == &before ? row.before : row.after) += alive.bytes;
    }
  }
  std::vector<MemoryChange::Row> rows;
  for (auto& entry : found) {
    if (entry.second.delta() != 0) rows.push_back(std::move(entry.second));
  }
  std::ranges::stable_sort(rows, std::greater(),
                           [](const MemoryChange::Row& row) { return std::abs(row.delta()); });
  return rows;
}

std::string doubt_about(const MemoryPool& before, const MemoryPool& after) {
  if (before.is_host() != after.is_host())
    return "One side's peak is on a GPU and the other's on the CPU.";
  if (!before.has_history() || !after.has_history())
    return "A snapshot with no history gives what was alive when it was taken, and not the peak.";
  if (before.reserved.empty() != after.reserved.empty())
    return "Only one side has the totals of PyTorch's allocator, so the peaks count different "
           "things.";
  return "";
}

}  // namespace

std::shared_ptr<const MemoryChange> memory_change(const Executions& before, const Executions& after,
                                                  const std::stop_token& stop) {
  for (const Executions* side : {&before, &after}) {
    for (const std::vector<RunPtr>& runs : *side) {
      for (const RunPtr& run : runs) {
        if (!run->timeline || run->timeline->allocations.empty()) return nullptr;
      }
    }
  }
  const SidePeak first = highest_peak(before, stop);
  const SidePeak second = highest_peak(after, stop);
  return std::make_shared<const MemoryChange>(MemoryChange{
      first.figures, second.figures, changed_rows(first.pool, second.pool, MemoryGrouping::Line),
      changed_rows(first.pool, second.pool, MemoryGrouping::Kind),
      doubt_about(first.pool, second.pool),
      before[0][0]->format == kSnapshotFormat && after[0][0]->format == kSnapshotFormat});
}

bool MemoryChange::has_lines() const {
  return std::ranges::any_of(lines, [](const Row& row) { return row.where.has_value(); });
}

std::string describe_peaks(const MemoryChange& change) {
  const bool is_host = change.after.device.starts_with("CPU");
  const bool is_mixed = is_host != change.before.device.starts_with("CPU");
  const std::string subject =
      fmt::format("The peak of {}memory", is_mixed ? "" : (is_host ? "CPU " : "GPU "));
  if (change.delta() == 0)
    return fmt::format("{} stayed at {}", subject, format_bytes(change.after.peak));
  const std::int64_t size = std::abs(change.delta());
  return fmt::format(
      "{} {} by {}{}, from {} to {}", subject, change.delta() > 0 ? "rose" : "fell",
      format_bytes(size),
      change.before.peak > 0 ? " (" + format_share(share_of(size, change.before.peak)) + ")" : "",
      format_bytes(change.before.peak), format_bytes(change.after.peak));
}

std::string memory_change_sentence(const MemoryChange& change) {
  std::string text = describe_peaks(change) + ".";
  if (change.before.ran_out || change.after.ran_out) {
    text += change.before.ran_out == change.after.ran_out ? " Both sides"
            : change.after.ran_out                        ? " The after side"
                                                          : " The before side";
    text += " ran out of memory, and so wanted more than that.";
  }
  if (!change.doubt.empty()) return text + " " + change.doubt;
  const auto unknown = std::ranges::find(change.kinds, memory_kind_name(MemoryKind::Unknown),
                                         &MemoryChange::Row::name);
  if (unknown != change.kinds.end() && std::abs(unknown->delta()) > change.before.peak / 10)
    return text +
           " One history begins later than the other, so their lines and kinds do not compare.";
  const auto line = std::ranges::find_if(change.lines, [&](const MemoryChange::Row& row) {
    return (row.delta() > 0) == (change.delta() > 0);
  });
  if (change.delta() == 0 || line == change.lines.end() || !line->where) return text;
  return text + fmt::format(" The largest part is {} from {}.", format_byte_change(line->delta()),
                            line->name);
}

}  // namespace warpsight
