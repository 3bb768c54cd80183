#include "analysis/memory/memory_pool.h"

#include <algorithm>
#include <map>
#include <tuple>

#include <fmt/core.h>
#include <re2/re2.h>

#include "analysis/index/walks.h"
#include "analysis/memory/memory_sources.h"
#include "base/progress.h"
#include "base/text.h"
#include "storage/model/run_facts.h"
#include "storage/model/typed_args.h"

namespace warpsight {
namespace {

void require_possible_sizes(const Run& run) {
  constexpr std::int64_t kMostInAll = std::int64_t{1} << 60;
  std::int64_t sum = 0;
  for (const Allocation& allocation : run.timeline->allocations) {
    if (allocation.type > AllocationType::Segment) continue;
    sum += std::min(allocation.bytes, kMostInAll);
    if (sum >= kMostInAll)
      throw Error(run.source + ": its allocations add up to an exbibyte, so their sizes are wrong");
  }
}

std::vector<MemoryPool> split_into_pools(const Timeline& timeline) {
  std::map<std::pair<ProcessId, std::int32_t>, MemoryPool> found;
  for (std::uint32_t i = 0; i < timeline.allocations.size(); ++i) {
    const Allocation& allocation = timeline.allocations[i];
    MemoryPool& pool = found[{process_of(timeline, allocation.thread), allocation.device}];
    if (allocation.type == AllocationType::Block) {
      pool.blocks.push_back({i});
      pool.has_addresses |= allocation.address != 0;
    }
    if (allocation.type == AllocationType::Segment) pool.segments.push_back(i);
    if (allocation.type == AllocationType::Failure) pool.failures.push_back({{i}});
    if (allocation.type == AllocationType::DeviceFree && !pool.failures.empty())
      pool.failures.back().device_free = allocation.bytes;
  }
  std::vector<MemoryPool> pools;
  for (auto& [key, pool] : found) {
    pool.timeline = &timeline;
    std::tie(pool.process, pool.device) = key;
    pools.push_back(std::move(pool));
  }
  return pools;
}

// A part of a run counts its times from its first event, and a block may be freed before that.
// Its last events may outlast it, and then it has the frees of that time but not the allocations.
Interval span_of_allocations(const Run& run) {
  const Timeline& timeline = *run.timeline;
  const MaybeNanos window = parse_integer(find_member(run.metadata, kWindowKey).value_or(""));
  Interval span{0, std::clamp<Nanos>(window.value_or(timeline.wall), 0, timeline.wall)};
  for (const Allocation& allocation : timeline.allocations) {
    if (allocation.freed) span.begin = std::min(span.begin, *allocation.freed - 1);
    if (allocation.allocated) span.end = std::max(span.end, *allocation.allocated);
  }
  return span;
}

void add_change(std::vector<MemoryPool::Change>& made, std::vector<MemoryPool::Change>& freed,
                const Allocation& allocation, std::uint32_t source, Interval span) {
  const Nanos begin = std::max(allocation.allocated.value_or(span.begin), span.begin);
  if (allocation.freed == begin) return;
  made.push_back({begin, allocation.bytes, source});
  if (allocation.freed && *allocation.freed <= span.end)
    freed.push_back({*allocation.freed, -allocation.bytes, source});
}

std::vector<MemoryPool::Change> merged_changes(const std::vector<MemoryPool::Change>& made,
                                               std::vector<MemoryPool::Change> freed) {
  std::ranges::sort(freed, {}, &MemoryPool::Change::time);
  std::vector<MemoryPool::Change> all;
  all.reserve(made.size() + freed.size());
  std::ranges::merge(freed, made, std::back_inserter(all), {}, &MemoryPool::Change::time,
                     &MemoryPool::Change::time);
  return all;
}

void follow_blocks(MemoryPool& pool) {
  std::vector<MemoryPool::Change> made;
  std::vector<MemoryPool::Change> freed;
  made.reserve(pool.blocks.size());
  freed.reserve(pool.blocks.size());
  for (const MemoryPool::Block block : pool.blocks) {
    const Allocation& allocation = pool[block];
    add_change(made, freed, allocation, block.source, pool.span);
    const bool is_earlier = allocation.allocated < pool.span.begin;
    if (is_earlier) pool.at_start += allocation.bytes;
    if (pool.has_addresses && allocation.address == 0) continue;  // It stands for a total.
    pool.allocations += is_earlier ? 0 : 1;
    pool.frees_without_allocation += !allocation.allocated && allocation.freed ? 1 : 0;
  }
  pool.changes = merged_changes(made, std::move(freed));
  pool.peak_time = pool.span.begin;
  for (const MemoryPool::Change& change : pool.changes) {
    pool.at_end += change.bytes;
    if (pool.at_end <= pool.peak) continue;
    pool.peak = pool.at_end;
    pool.peak_time = change.time;
  }
}

void follow_segments(MemoryPool& pool) {
  std::vector<MemoryPool::Change> made;
  std::vector<MemoryPool::Change> freed;
  for (const std::uint32_t segment : pool.segments)
    add_change(made, freed, pool.timeline->allocations[segment], 0, pool.span);
  if (made.empty()) return;
  std::vector<Counter::Sample> samples = {{pool.span.begin, 0}};
  std::int64_t level = 0;
  for (const MemoryPool::Change& change : merged_changes(made, std::move(freed))) {
    level += change.bytes;
    if (samples.back().time != change.time) samples.push_back({change.time});
    samples.back().value = static_cast<double>(level);
  }
  pool.reserved = Series(std::move(samples));
}

std::string group_name(const MemorySource& source, MemoryGrouping by) {
  if (by == MemoryGrouping::Kind) return std::string(memory_kind_name(source.kind));
  if (source.kind == MemoryKind::Unknown) return "(not seen being allocated)";
  if (by == MemoryGrouping::Op) return source.op.empty() ? "(outside any op)" : source.op;
  if (by == MemoryGrouping::Layer) return source.layer.empty() ? "(no layer)" : source.layer;
  return source.line ? short_text(*source.line)
                     : (source.is_backward ? "(backward pass)" : "(no stack)");
}

// "blocks.*.mlp.0 (Linear)" for "blocks.7.mlp.0 (Linear)", and "MLP_*.Linear_*" for
// "MLP_7.Linear_21".
std::string with_any_block(std::string layer) {
  static const RE2 block_number(R"(\.\d+\b)");
  static const RE2 instance_number(R"(\b([A-Z]\w*_)\d+\b)");
  if (!RE2::Replace(&layer, block_number, ".*"))
    RE2::GlobalReplace(&layer, instance_number, "\\1*");
  return layer;
}

void group_sources(MemoryPool& pool) {
  constexpr std::size_t kMostUnfoldedLayers = 20;
  StringPool layers;
  for (const MemorySource& source : pool.sources) layers.intern(source.layer);
  for (std::size_t i = 0; i < pool.groupings.size(); ++i) {
    const auto by = id_at<MemoryGrouping>(i);
    MemoryPool::Groups& groups = pool.groupings[i];
    StringPool keys;
    for (const MemorySource& source : pool.sources) {
      std::string name = group_name(source, by);
      if (by == MemoryGrouping::Layer && layers.size() > kMostUnfoldedLayers)
        name = with_any_block(std::move(name));
      const bool is_line = by == MemoryGrouping::Line && source.line;
      const auto id = keys.intern(is_line ? full_text(*source.line) : name);
      if (index_of(id) == groups.names.size()) groups.names.push_back(std::move(name));
      groups.of_source.push_back(static_cast<std::uint32_t>(id));
    }
  }
}

void name_pools(const Run& run, std::vector<MemoryPool>& pools) {
  std::map<std::int32_t, int> seen;
  for (MemoryPool& pool : pools) {
    pool.name = pool.is_host() ? "CPU" : fmt::format("GPU {}", pool.device);
    if (seen[pool.device]++ > 0)
      pool.name += " of process " + run.timeline->processes[index_of(pool.process)].key;
    const auto device = std::ranges::find(run.devices, pool.device, &Device::index);
    if (device == run.devices.end()) continue;
    const MaybeInteger memory = parse_args<DeviceProperties>(device->properties).memory;
    if (memory > 0) pool.capacity = memory;
  }
}

}  // namespace

std::string_view memory_kind_name(MemoryKind kind) {
  constexpr std::array<std::string_view, kMemoryKindCount> kNames = {
      "unknown",   "parameters",  "optimizer state", "other",
      "gradients", "activations", "temporaries"};
  return kNames[index_of(kind)];
}

std::optional<std::int64_t> MemoryPool::reserved_at(Nanos time) const {
  const std::optional<double> value = reserved.at(time);
  return value ? std::optional(static_cast<std::int64_t>(*value)) : std::nullopt;
}

std::optional<std::int64_t> MemoryPool::most_reserved() const {
  if (reserved.empty()) return std::nullopt;
  return static_cast<std::int64_t>(reserved.overall().high);
}

std::vector<MemoryPool> memory_pools(const Run& run, const std::stop_token& stop) {
  if (!run.timeline || run.timeline->allocations.empty()) return {};
  require_possible_sizes(run);
  std::vector<MemoryPool> pools = split_into_pools(*run.timeline);
  const Interval span = span_of_allocations(run);
  for (MemoryPool& pool : pools) pool.span = span;
  find_sources(*run.timeline, pools, stop);
  for (MemoryPool& pool : pools) {
    throw_if_stopped(stop);
    follow_blocks(pool);
    follow_segments(pool);
    group_sources(pool);
  }
  // A forked worker inherits its parent's memory, so its peak can be the higher.
  std::ranges::stable_sort(pools, std::greater(), [](const MemoryPool& pool) {
    return std::tuple(!pool.is_host(), pool.is_host() ? pool.allocations : pool.peak);
  });
  name_pools(run, pools);
  return pools;
}

}  // namespace warpsight
