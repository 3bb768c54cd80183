#include "analysis/kernels/kernel_profile.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "analysis/index/arguments.h"
#include "analysis/index/python_stacks.h"
#include "analysis/index/track_names.h"
#include "analysis/kernels/ncu_command.h"
#include "analysis/tables/class_times.h"
#include "base/progress.h"

namespace warpsight {
namespace {

constexpr std::size_t kHistogramBins = 32;
constexpr std::size_t kMostCallers = 64;

void summarise(LaunchGroup& launches, const Timeline& timeline) {
  if (launches.events.empty()) return;
  Durations durations;
  for (const EventId event : launches.events) {
    launches.time += timeline.duration(event);
    durations.add(timeline.duration(event));
  }
  launches.durations = std::move(durations).spread();
  launches.typical = *std::ranges::min_element(launches.events, {}, [&](EventId event) {
    return std::abs(timeline.duration(event) - *launches.durations.median);
  });
}

// The launches that share a key, the most time first.
template <class Group, class KeyOf>
std::vector<Group> split(const Timeline& timeline, std::span<const EventId> launches,
                         const std::stop_token& stop, const KeyOf& key_of) {
  std::map<std::invoke_result_t<KeyOf, EventId>, std::size_t> places;
  std::vector<Group> groups;
  for (const EventId event : launches) {
    throw_if_stopped(stop);
    const auto [place, is_new] = places.try_emplace(key_of(event), groups.size());
    if (is_new) groups.emplace_back();
    groups[place->second].events.push_back(event);
  }
  for (Group& group : groups) summarise(group, timeline);
  std::ranges::stable_sort(groups, std::greater(), &Group::time);
  return groups;
}

// The input shapes of a launch: those of the op whose arithmetic it does, or else of the innermost.
class InputShapes {
 public:
  explicit InputShapes(const LaunchIndex& index) : index_(index), known_(index.timeline()) {
    texts_.intern("");
  }

  StringId of(EventId launch) {
    const LaunchIndex::Operation* operation = index_.operation_of(launch);
    const EventId op = op_around(index_.timeline(), launch);
    if (op == kNoEvent) return {};
    const bool is_main = operation != nullptr && operation->longest == launch;
    return known_.of(is_main ? operation->op : op, [&](EventId first) {
      return texts_.intern(read_args<InputArgs>(index_.timeline(), first).shapes.text);
    });
  }
  std::string_view text(StringId id) const { return texts_[id]; }

 private:
  const LaunchIndex& index_;
  ByArgumentSet<StringId> known_;
  StringPool texts_;
};

// A kernel that only prepares an op's data, such as a transpose, gets no rate.
void add_flop_rate(KernelVariant& variant, const LaunchIndex& index, bool is_product) {
  double flops = 0;
  double time = 0;
  variant.why_no_flop_rate = "no PyTorch op with a FLOP formula launched it";
  for (const EventId event : variant.events) {
    const LaunchIndex::Operation* operation = index.operation_of(event);
    if (operation == nullptr) continue;
    variant.why_no_flop_rate = "another kernel does the arithmetic of its op";
    if (operation->longest != event && !is_product) continue;
    variant.why_no_flop_rate =
        "the trace lacks the op's shapes or settings; use record_shapes=True";
    if (!operation->flops) continue;
    flops += *operation->flops;
    time += static_cast<double>(operation->gpu_time);
  }
  if (time == 0) return;
  variant.flop_rate = flops * 1e9 / time;
  variant.why_no_flop_rate = {};
}

std::vector<KernelCaller> callers_of(const Timeline& timeline, std::span<const EventId> launches,
                                     const std::stop_token& stop) {
  PythonStacks stacks(timeline);
  StringPool names;
  std::unordered_map<SymbolId, StringId> name_of;
  const auto path_to = [&](EventId launch) {
    std::vector<StringId> path;
    for (EventId up = timeline.parent(launch); up != kNoEvent && path.size() < kMostCallers;
         up = timeline.parent(up)) {
      const auto [entry, is_new] = name_of.try_emplace(timeline.events.symbol[up]);
      if (is_new)
        entry->second = names.intern(short_name(row_name(timeline.name(up)), timeline.kind(up)));
      path.push_back(entry->second);
    }
    return path;
  };
  std::vector<KernelCaller> callers = split<KernelCaller>(
      timeline, launches, stop,
      [&](EventId launch) { return std::pair(path_to(launch), stacks.of(launch)); });
  for (KernelCaller& caller : callers) {
    for (const StringId name : path_to(caller.typical)) caller.ops.emplace_back(names[name]);
    std::ranges::reverse(caller.ops);
    caller.python_stack = stacks.table().frames(stacks.of(caller.typical));
  }
  return callers;
}

}  // namespace

std::vector<KernelVariant> variants_of(const LaunchIndex& index, std::span<const EventId> launches,
                                       const std::stop_token& stop) {
  if (launches.empty()) return {};
  const Timeline& timeline = index.timeline();
  InputShapes inputs(index);
  std::map<LaunchShape, std::size_t> shapes;
  ByArgumentSet<std::size_t> shape_of(timeline);
  const auto number_shape = [&](EventId launch) {
    return shapes.try_emplace(launch_shape(timeline, launch), shapes.size()).first->second;
  };
  auto variants = split<KernelVariant>(timeline, launches, stop, [&](EventId event) {
    return std::tuple(index.gpu_of(event), shape_of.of(event, number_shape), inputs.of(event));
  });
  const std::string_view name = timeline.name(launches[0]);
  const std::string shortened = short_name(name, Kind::Kernel);
  for (KernelVariant& variant : variants) {
    throw_if_stopped(stop);
    const ProcessId gpu = index.gpu_of(variant.typical);
    variant.gpu = gpu_name(timeline.processes[index_of(gpu)]);
    variant.limits = index.limits(gpu);
    variant.shape = launch_shape(timeline, variant.typical);
    variant.input_shapes = inputs.text(inputs.of(variant.typical));
    variant.occupancy = occupancy_of(variant.limits, variant.shape);
    variant.ncu_command = index.ncu_command_for(variant.typical);
    // By its name alone: under a convolution, a kernel that only prepares data is one too.
    add_flop_rate(variant, index, does_arithmetic(kernel_class(shortened, name, Kind::Kernel)));
  }
  return variants;
}

KernelProfile kernel_profile(const OpRow& row, MaybeNanos gpu_time, const LaunchIndex* index,
                             const std::optional<TimeWindow>& window, const std::stop_token& stop) {
  KernelProfile profile{row, main_class(row)};
  if (row.gpu_self && gpu_time > 0)
    profile.gpu_share = static_cast<double>(*row.gpu_self) / static_cast<double>(*gpu_time);
  profile.ncu_command = ncu_command(function_name(row.name), 0);
  if (index == nullptr) return profile;
  const Timeline& timeline = index->timeline();
  std::vector<EventId>& events = profile.launches.events;
  Durations waits;
  for (const EventId event : index->launches_of(row.name)) {
    if (window && !window->holds(timeline, event)) continue;
    events.push_back(event);
    if (const MaybeNanos wait = wait_after_launch(timeline, event)) waits.add(*wait);
  }
  if (events.empty()) return profile;
  summarise(profile.launches, timeline);
  profile.histogram = duration_histogram(timeline, events, kHistogramBins);
  profile.wait = std::move(waits).spread();
  profile.variants = variants_of(*index, events, stop);
  profile.callers = callers_of(timeline, events, stop);
  profile.ncu_command = profile.variants[0].ncu_command;
  return profile;
}

}  // namespace warpsight
