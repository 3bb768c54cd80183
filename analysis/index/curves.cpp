#include "analysis/index/curves.h"

#include <map>

#include "analysis/index/walks.h"
#include "base/merge_runs.h"
#include "storage/model/typed_args.h"

namespace warpsight {
namespace {

using Sample = Counter::Sample;

constexpr std::size_t kFanOut = 8;

struct Allocator {
  ProcessId process{};
  std::int64_t device_type = MemoryArgs::kCpu;
  std::int64_t device = 0;

  auto operator<=>(const Allocator&) const = default;
};

std::map<Allocator, std::vector<EventId>> memory_events(const Timeline& timeline) {
  const BySymbol<bool> is_memory(timeline,
                                 [](std::string_view name, Kind) { return name == "[memory]"; });
  std::map<Allocator, std::vector<EventId>> events;
  if (!is_memory.has(true)) return events;
  ArgsReader<MemoryArgs> reader(timeline);
  for (const Track& track : timeline.tracks) {
    for (const EventId event : track.events) {
      if (!is_memory[event] || timeline.has_flag(event, kUntimed)) continue;
      const MemoryArgs& memory = reader.of(event);
      if (!memory.device_type) continue;
      const ProcessId process = timeline.thread(track).process;
      events[{process, *memory.device_type, memory.device.value_or(0)}].push_back(event);
    }
  }
  return events;
}

void move_to_gpu(const Timeline& timeline, std::int64_t device, Curve& curve) {
  const auto gpu = std::ranges::find(timeline.processes, std::optional(device), &Process::device);
  if (gpu == timeline.processes.end()) {
    curve.name = "GPU " + std::to_string(device) + " memory";
  } else {
    curve.process = id_at<ProcessId>(static_cast<std::size_t>(gpu - timeline.processes.begin()));
  }
}

Curve memory_curve(const Timeline& timeline, const Allocator& allocator,
                   std::vector<EventId>& events) {
  sort_by_merging_runs(events.begin(), events.end(),
                       [&](EventId a, EventId b) { return timeline.start(a) < timeline.start(b); });
  ArgsReader<MemoryArgs> reader(timeline);
  // PyTorch before 1.10 gives only the changes.
  const bool has_totals = reader.of(events[0]).total_allocated.has_value();
  std::vector<Sample> allocated;
  std::vector<Sample> reserved;
  allocated.reserve(events.size());
  double level = 0;
  for (const EventId event : events) {
    const MemoryArgs& memory = reader.of(event);
    level = has_totals && memory.total_allocated
                ? static_cast<double>(*memory.total_allocated)
                : level + static_cast<double>(memory.bytes.value_or(0));
    allocated.push_back({timeline.start(event), level});
    const auto held = static_cast<double>(memory.total_reserved.value_or(-1));
    if (held >= 0 && (reserved.empty() ? held > 0 : held != reserved.back().value))
      reserved.push_back({timeline.start(event), held});
  }
  Curve curve{allocator.process,
              "Memory",
              has_totals ? "allocated" : "net change",
              true,
              Series(std::move(allocated)),
              Series(std::move(reserved))};
  if (allocator.device_type != MemoryArgs::kCpu) move_to_gpu(timeline, allocator.device, curve);
  return curve;
}

// The total after each allocation and release.
std::vector<Sample> levels_after(std::vector<Sample> changes) {
  std::ranges::sort(changes, {},
                    [](const Sample& each) { return std::pair(each.time, each.value); });
  std::size_t kept = 0;
  double level = 0;
  for (const Sample change : changes) {
    level += change.value;
    if (kept > 0 && changes[kept - 1].time == change.time) --kept;
    changes[kept++] = {change.time, level};
  }
  changes.resize(kept);
  return changes;
}

void add_curves_of_allocations(const Timeline& timeline, std::vector<Curve>& curves) {
  // Of blocks, and of segments.
  std::map<std::pair<ProcessId, std::int32_t>, std::array<std::vector<Sample>, 2>> pools;
  for (const Allocation& made : timeline.allocations) {
    if (made.type > AllocationType::Segment) continue;
    std::vector<Sample>& changes =
        pools[{process_of(timeline, made.thread), made.device}][index_of(made.type)];
    const auto bytes = static_cast<double>(made.bytes);
    changes.push_back({std::max<Nanos>(made.allocated.value_or(0), 0), bytes});
    if (made.freed) changes.push_back({std::max<Nanos>(*made.freed, 0), -bytes});
  }
  for (auto& [pool, changes] : pools) {
    Curve curve{pool.first,
                "Memory",
                "allocated",
                true,
                Series(levels_after(std::move(changes[0]))),
                Series(levels_after(std::move(changes[1])))};
    if (pool.second != Allocation::kHost) move_to_gpu(timeline, pool.second, curve);
    curves.push_back(std::move(curve));
  }
}

}  // namespace

Series::Series(std::span<const Sample> samples) : borrowed_(samples) {
  summarise();
}

Series::Series(std::vector<Sample>&& samples) : own_(std::move(samples)) {
  summarise();
}

void Series::summarise() {
  for (std::size_t count = samples().size() / kFanOut; count > 0; count /= kFanOut) {
    std::vector<Bounds> level(count);
    for (std::size_t i = 0; i < count * kFanOut; ++i)
      level[i / kFanOut].add(entry(levels_.size(), i));
    levels_.push_back(std::move(level));
  }
  overall_ = between(0, samples().size());
}

Bounds Series::entry(std::size_t level, std::size_t index) const {
  return level == 0 ? Bounds{samples()[index].value, samples()[index].value}
                    : levels_[level - 1][index];
}

Bounds Series::between(std::size_t first, std::size_t last) const {
  Bounds bounds;
  for (std::size_t level = 0; first < last; ++level, first /= kFanOut, last /= kFanOut) {
    while (first < last && first % kFanOut != 0) bounds.add(entry(level, first++));
    while (first < last && last % kFanOut != 0) bounds.add(entry(level, --last));
  }
  return bounds;
}

std::optional<double> Series::at(Nanos time) const {
  const std::span<const Sample> all = samples();
  const auto next = std::ranges::upper_bound(all, time, {}, &Sample::time);
  return next == all.begin() ? std::nullopt : std::optional((next - 1)->value);
}

Bounds Series::within(Interval time) const {
  const std::span<const Sample> all = samples();
  const auto before = [all](Nanos limit) {
    return static_cast<std::size_t>(std::ranges::lower_bound(all, limit, {}, &Sample::time) -
                                    all.begin());
  };
  std::size_t first = before(time.begin);
  if (first > 0 && (first == all.size() || all[first].time > time.begin)) --first;
  return between(first, before(time.end));
}

std::size_t Series::memory_bytes() const {
  return own_.size() * sizeof(Sample) + samples().size() / (kFanOut - 1) * sizeof(Bounds);
}

std::vector<Curve> curves_of(const Timeline& timeline) {
  std::vector<Curve> curves;
  curves.reserve(timeline.counters.size());
  for (const Counter& counter : timeline.counters) {
    const bool is_plain = counter.series == "value" || counter.series == counter.name;
    curves.push_back({counter.process, counter.name, is_plain ? "" : counter.series,
                      counter.series == "bytes", Series(std::span(counter.samples))});
  }
  for (auto& [allocator, events] : memory_events(timeline))
    curves.push_back(memory_curve(timeline, allocator, events));
  if (curves.size() == timeline.counters.size()) add_curves_of_allocations(timeline, curves);
  return curves;
}

}  // namespace warpsight
