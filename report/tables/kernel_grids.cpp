#include "report/tables/kernel_grids.h"

#include <algorithm>
#include <cmath>

#include <fmt/ranges.h>

#include "analysis/index/arguments.h"
#include "analysis/index/track_names.h"
#include "analysis/names/traits.h"
#include "base/text.h"
#include "base/units.h"

namespace warpsight {
namespace {

std::string unknown(std::string_view reason) {
  return fmt::format("{} ({})", kUnknown, reason);
}

Cell dimensions(const std::vector<std::int64_t>& sizes) {
  return text_or_unknown(fmt::format("{}", fmt::join(sizes, " × ")));
}

template <class Group>
std::vector<ColumnOf<Group>> launch_columns() {
  const auto of_spread = [](MaybeNanos Spread::*member) {
    return [member](const Group& group) { return to_cell(group.durations.*member); };
  };
  return {{{"calls", "Calls", Unit::Count},
           [](const Group& group) { return Cell(std::ssize(group.events)); }},
          {{"gpu_time_ns", "GPU time", Unit::Duration},
           [](const Group& group) { return Cell(group.time); }},
          {{"min_ns", "Min", Unit::Duration}, of_spread(&Spread::min)},
          {{"median_ns", "Median", Unit::Duration}, of_spread(&Spread::median)},
          {{"p95_ns", "P95", Unit::Duration}, of_spread(&Spread::p95)},
          {{"max_ns", "Max", Unit::Duration}, of_spread(&Spread::max)}};
}

// A row for each of `bins` that holds a launch, headed by the least and the greatest `key` in it.
template <class Key, class BinOf>
Grid binned(const KernelProfile& profile, const Timeline& timeline, std::size_t bins,
            const Key& key, const BinOf& bin_of) {
  std::vector<std::vector<EventId>> launches(bins);
  for (const EventId event : profile.launches.events) launches[bin_of(event)].push_back(event);
  Grid grid{{{"from_ns", "From", Unit::Duration},
             {"to_ns", "To", Unit::Duration},
             {"calls", "Calls", Unit::Count},
             {"median_ns", "Median", Unit::Duration},
             {"max_ns", "Max", Unit::Duration}}};
  for (const std::vector<EventId>& bin : launches) {
    if (bin.empty()) continue;
    Durations durations;
    for (const EventId event : bin) durations.add(timeline.duration(event));
    const Spread spread = std::move(durations).spread();
    const auto [least, greatest] = std::ranges::minmax(bin, {}, key);
    grid.rows.push_back({key(least), key(greatest), std::ssize(bin), *spread.median, *spread.max});
  }
  return grid;
}

}  // namespace

std::vector<Attribute> kernel_facts(const KernelProfile& profile) {
  const OpRow& row = profile.row;
  const auto time = [](MaybeNanos value) { return format_cell(to_cell(value), Unit::Duration); };
  std::vector<Attribute> facts = {
      {"GPU time", time(row.gpu_self)},
      {"GPU share", format_cell(to_cell(profile.gpu_share), Unit::Share)},
      {"Launches", format_cell(to_cell(row.calls), Unit::Count)},
      {"Mean", time(row.gpu_self && row.calls > 0 ? (*row.gpu_self + *row.calls / 2) / *row.calls
                                                  : MaybeNanos())},
      {"Min", time(row.min)},
      {"Median", time(row.median)},
      {"P95", time(row.p95)},
      {"Max", time(row.max)},
      {"Deviation", time(row.deviation)}};
  if (profile.launches.events.empty()) return facts;
  facts.push_back({"Wait after launch",
                   profile.wait.median
                       ? fmt::format("median {}, p95 {}, max {}", time(profile.wait.median),
                                     time(profile.wait.p95), time(profile.wait.max))
                       : unknown("the source lacks the launch calls")});
  return facts;
}

std::vector<Attribute> use_of_gpu(const KernelVariant& variant) {
  std::vector<Attribute> facts;
  if (const std::optional<Occupancy>& occupancy = variant.occupancy) {
    facts = {{"Occupancy", format_share(occupancy->theoretical) + " theoretical"},
             {"Blocks an SM", format_count(occupancy->blocks_per_sm)},
             {"Limited by", occupancy->limited_by()}};
    if (occupancy->waves) facts.push_back({"Waves", format_decimal(*occupancy->waves)});
  } else {
    facts = {{"Occupancy", unknown(why_no_occupancy(variant.limits, variant.shape))}};
  }
  if (const auto blocks = grid_per_sm(variant.limits, variant.shape); blocks && *blocks < 1) {
    facts.push_back({"Grid too small",
                     fmt::format("blocks for only {} of {} SMs",
                                 std::lround(*blocks * static_cast<double>(variant.limits.sms)),
                                 variant.limits.sms)});
  }
  facts.push_back({"Achieved", variant.flop_rate ? format_scaled(*variant.flop_rate, "FLOP/s")
                                                 : unknown(variant.why_no_flop_rate)});
  return facts;
}

std::vector<Attribute> resources_of(const KernelVariant& variant) {
  std::vector<Attribute> facts;
  const auto add = [&](const char* name, const std::string& amount, Resource resource) {
    const auto blocks =
        variant.occupancy ? variant.occupancy->blocks_by[index_of(resource)] : std::nullopt;
    facts.push_back(
        {name, amount + (blocks ? ", room for " + format_count(*blocks, "block") : "")});
  };
  const LaunchShape& shape = variant.shape;
  if (shape.registers)
    add("Registers", fmt::format("{} a thread", *shape.registers), Resource::Registers);
  if (shape.shared_memory)
    add("Shared memory", format_bytes(*shape.shared_memory), Resource::SharedMemory);
  if (!shape.block.empty())
    add("Block", format_cell(dimensions(shape.block), Unit::Text), Resource::Warps);
  return facts;
}

std::vector<ColumnOf<EventId>> launch_list_columns(const RunPtr& run) {
  const auto stream = [run](EventId launch) {
    const Timeline& timeline = *run->timeline;
    const Track& track = timeline.track(timeline.track_of(launch));
    return Cell(gpu_name(timeline.process(track)) + " stream " + timeline.thread(track).key);
  };
  const auto op = [run](EventId launch) {
    const EventId around = op_around(*run->timeline, launch);
    return around == kNoEvent ? Cell() : Cell(std::string(run->timeline->name(around)));
  };
  return {{{"start_ns", "Start", Unit::Moment},
           [run](EventId launch) { return Cell(run->timeline->start(launch)); }},
          {{"duration_ns", "Duration", Unit::Duration},
           [run](EventId launch) { return Cell(run->timeline->duration(launch)); }},
          {{"wait_ns", "Wait", Unit::Duration},
           [run](EventId launch) { return to_cell(wait_after_launch(*run->timeline, launch)); }},
          {{"op", "Launched by", Unit::Name}, op},
          {{"grid", "Grid"},
           [run](EventId launch) { return dimensions(launch_shape(*run->timeline, launch).grid); }},
          {{"stream", "On", Unit::Name}, stream}};
}

std::vector<ColumnOf<KernelVariant>> variant_columns() {
  using Row = const KernelVariant&;
  const auto of_occupancy = [](auto value) {
    return [value](Row row) { return row.occupancy ? value(*row.occupancy) : Cell(); };
  };
  std::vector<ColumnOf<KernelVariant>> columns = {
      {{"gpu", "GPU", Unit::Name}, [](Row row) { return text_or_unknown(row.gpu); }},
      {{"grid", "Grid"}, [](Row row) { return dimensions(row.shape.grid); }},
      {{"block", "Block"}, [](Row row) { return dimensions(row.shape.block); }},
      {{"input_shapes", "Input shapes", Unit::Name},
       [](Row row) { return text_or_unknown(row.input_shapes); }},
      {{"registers", "Registers", Unit::Count},
       [](Row row) { return to_cell(row.shape.registers); }},
      {{"shared_memory_bytes", "Shared memory", Unit::Bytes},
       [](Row row) { return to_cell(row.shape.shared_memory); }},
      {{"occupancy", "Occupancy", Unit::Share},
       of_occupancy([](const Occupancy& of) { return Cell(of.theoretical); })},
      {{"blocks_per_sm", "Blocks an SM", Unit::Count},
       of_occupancy([](const Occupancy& of) { return Cell(of.blocks_per_sm); })},
      {{"limited_by", "Limited by"},
       of_occupancy([](const Occupancy& of) { return Cell(of.limited_by()); })},
      {{"waves", "Waves", Unit::Decimal},
       of_occupancy([](const Occupancy& of) { return to_cell(of.waves); })},
      {{"flops_per_second", "FLOP/s", Unit::FlopRate},
       [](Row row) { return to_cell(row.flop_rate); }},
      {{"ncu_command", "ncu", Unit::Name},
       [](Row row) { return text_or_unknown(row.ncu_command); }}};
  const auto times = launch_columns<KernelVariant>();
  columns.insert(columns.begin() + 4, times.begin(), times.end());
  return columns;
}

std::vector<ColumnOf<KernelVariant>> known_variant_columns(const KernelProfile& profile,
                                                           std::vector<std::string> keys) {
  const auto differs = [&](const KernelVariant& each) {
    return each.gpu != profile.variants[0].gpu;
  };
  if (std::ranges::any_of(profile.variants, differs)) keys.insert(keys.begin(), "gpu");
  return without_empty(pick(variant_columns(), keys), profile.variants);
}

std::vector<ColumnOf<KernelCaller>> caller_columns() {
  using Row = const KernelCaller&;
  const auto launcher = [](Row row) {
    // The last is the launch call, which says less than the op around it.
    return row.ops.empty() ? Cell() : Cell(row.ops[row.ops.size() - (row.ops.size() > 1 ? 2 : 1)]);
  };
  const auto outer = [](Row row) {
    if (row.ops.size() < 3) return Cell();
    return Cell(fmt::format("{}", fmt::join(row.ops.rbegin() + 2, row.ops.rend(), " < ")));
  };
  // The layer if there is one, since layers share their code; else the first frame of the user's.
  const auto place = [](Row row) {
    auto frame = std::ranges::find_if(row.python_stack, [](const std::string& each) {
      return has_trait(each, Trait::ModuleFrame);
    });
    if (frame != row.python_stack.end()) return Cell(frame->substr(frame->find(' ') + 1));
    frame = std::ranges::find_if(row.python_stack, [](const std::string& each) {
      return !has_trait(each, Trait::LibraryFrame);
    });
    return frame == row.python_stack.end() ? Cell() : Cell(short_name(*frame, Kind::Python));
  };
  std::vector<ColumnOf<KernelCaller>> columns = {{{"op", "Launched by", Unit::Name}, launcher},
                                                 {{"python", "From", Unit::Name}, place},
                                                 {{"inside", "Inside", Unit::Name}, outer}};
  for (auto& column : launch_columns<KernelCaller>()) columns.push_back(std::move(column));
  return columns;
}

Grid histogram_grid(const KernelProfile& profile, const Timeline& timeline) {
  const auto duration = [&](EventId event) { return timeline.duration(event); };
  Grid grid = binned(profile, timeline, profile.histogram.counts.size(), duration,
                     [&](EventId event) { return profile.histogram.bin_of(duration(event)); });
  grid.headings.resize(3);
  for (std::vector<Cell>& row : grid.rows) row.resize(3);
  return grid;
}

Grid trend_grid(const KernelProfile& profile, const Timeline& timeline) {
  constexpr std::size_t kSpans = 10;
  const std::vector<EventId>& events = profile.launches.events;
  const auto start = [&](EventId event) { return timeline.start(event); };
  return binned(profile, timeline, kSpans, start, [&](EventId event) {
    const Nanos span = (start(events.back()) - start(events.front())) / Nanos{kSpans} + 1;
    return static_cast<std::size_t>((start(event) - start(events.front())) / span);
  });
}

}  // namespace warpsight
