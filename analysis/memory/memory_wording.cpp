#include "analysis/memory/memory_wording.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/statistics.h"
#include "base/units.h"

namespace warpsight {

std::string the_pool(const MemoryPool& pool) {
  return (pool.is_host() ? "the " : "") + pool.name;
}

std::string describe_source(const MemorySource& source) {
  std::string text;
  if (!source.op.empty()) text += " by " + source.op;
  if (!source.layer.empty()) text += " in layer " + source.layer;
  if (source.line) text += " at " + short_text(*source.line);
  if (source.is_backward) text += text.empty() ? " in the backward pass" : ", in the backward pass";
  return text.empty() ? text : text.substr(1);
}

std::string describe_shares(const MemoryPool& pool, const MemoryMoment& moment) {
  std::vector<MemoryRow> kinds = memory_rows(pool, moment, MemoryGrouping::Kind);
  std::erase_if(kinds, [&](const MemoryRow& row) { return row.bytes <= moment.allocated / 20; });
  std::string text;
  for (std::size_t i = 0; i < kinds.size(); ++i) {
    const bool is_unknown = pool.sources[kinds[i].largest.source].kind == MemoryKind::Unknown;
    text += fmt::format("{}{} {}", i == 0 ? ": " : (i + 1 == kinds.size() ? " and " : ", "),
                        format_share(share_of(kinds[i].bytes, moment.allocated)),
                        is_unknown ? "of unknown kind" : kinds[i].name);
  }
  return text;
}

std::string describe_top_line(const MemoryPool& pool, const MemoryMoment& moment) {
  for (const MemoryRow& row : memory_rows(pool, moment, MemoryGrouping::Line)) {
    if (!pool.sources[row.largest.source].line || row.bytes < moment.allocated / 20) continue;
    return fmt::format(" The line that holds the most is {}, with {}.", row.name,
                       format_bytes(row.bytes));
  }
  return "";
}

std::string describe_kinds(const MemoryRow& row) {
  const auto* most = std::ranges::max_element(row.bytes_of_kind);
  const std::string name(
      memory_kind_name(static_cast<MemoryKind>(most - row.bytes_of_kind.data())));
  const double share = share_of(*most, std::max<std::int64_t>(row.bytes, 1));
  return share >= 0.95 ? name : (share > 0.5 ? "mostly " + name : "mixed");
}

std::string describe_block(const MemoryPool& pool, MemoryPool::Block block) {
  const Allocation& made = pool[block];
  const MemorySource& source = pool.sources[block.source];
  std::string text = format_bytes(made.bytes);
  if (source.kind != MemoryKind::Unknown)
    text += fmt::format(" ({})", memory_kind_name(source.kind));
  const std::string by = describe_source(source);
  if (!by.empty()) text += ", allocated " + by;
  text += made.allocated >= pool.span.begin ? ". It lives from " + format_duration(*made.allocated)
                                            : ". It lives from before the start";
  return text + (made.freed ? " to " + format_duration(*made.freed) + "." : " to beyond the end.");
}

std::string format_byte_change(std::int64_t bytes) {
  return (bytes > 0 ? "+" : "") + format_bytes(bytes);
}

std::string describe_segments(const MemoryMoment& moment) {
  const std::int64_t unused = moment.reserved.value_or(0) - moment.allocated;
  return fmt::format(
      "{} is reserved in {}, and {} of it is unused. Of that, {} lies in segments that are partly "
      "in "
      "use. The largest free piece is about {}.",
      format_bytes(moment.reserved.value_or(0)),
      format_count(std::ssize(moment.segments), "segment"), format_bytes(unused),
      format_bytes(moment.trapped()), format_bytes(moment.largest_gap()));
}

}  // namespace warpsight
