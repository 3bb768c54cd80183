#include "analysis/tables/aggregator.h"

#include <algorithm>
#include <array>
#include <memory>
#include <tuple>
#include <unordered_map>

#include "analysis/arguments.h"
#include "analysis/in_batches.h"
#include "analysis/kernels/flops.h"
#include "analysis/statistics.h"
#include "analysis/tables/grouping.h"
#include "analysis/tables/row_names.h"
#include "analysis/tables/row_order.h"
#include "analysis/tracks/integer_argument.h"
#include "storage/model/merge_runs.h"
#include "storage/model/parallel.h"
#include "storage/model/progress.h"

namespace warpsight {
namespace {

using RowIndex = std::uint32_t;
constexpr RowIndex kNoRow = UINT32_MAX;

// Whether a track's events spend their thread's time.
bool runs_on_cpu(TrackRole role) {
  return role == TrackRole::Host || role == TrackRole::Python || role == TrackRole::Overhead;
}

// A host event that the walk is inside.
struct Open {
  EventId event = kNoEvent;
  RowIndex row = kNoRow;
  EventId op = kNoEvent;  // The innermost op or range, itself included.
  RowIndex op_row = kNoRow;
  bool is_nested = false;   // In the one below it on the stack.
  bool has_totals = false;  // It is a call of an op or a range, and has a row.
  // With those of the children that have closed.
  Nanos gpu_total = 0;
  std::array<double, 2> memory_total{};
};

// A row while it is summed, at a fifth of the size.
struct Sums {
  NameId name{};
  StringId group{};
  std::int64_t calls = 0;
  Nanos cpu_self = 0;
  Nanos cpu_total = 0;
  Nanos gpu_self = 0;
  Nanos gpu_total = 0;
  Durations durations;
  RowIndex place = 0;  // In the finished table.
  // Where its timed events are, which decides the figures that it has.
  bool on_cpu = false;
  bool off_gpu = false;
  bool on_gpu = false;
  bool on_stream = false;

  void absorb(Sums& other) {
    calls += other.calls;
    cpu_self += other.cpu_self;
    cpu_total += other.cpu_total;
    gpu_self += other.gpu_self;
    gpu_total += other.gpu_total;
    durations.absorb(other.durations);
    on_cpu |= other.on_cpu;
    off_gpu |= other.off_gpu;
    on_gpu |= other.on_gpu;
    on_stream |= other.on_stream;
  }
};

// What few rows have. A sum stands only if every call gave its part.
struct Amounts {
  struct Memory {
    double self = 0;
    double total = 0;
  };

  double bytes = 0;
  std::int64_t calls_with_bytes = 0;
  double flops = 0;
  std::int64_t calls_with_flops = 0;
  std::array<Memory, 2> memory;  // The CPU's, then the GPU's.

  void add(const Amounts& other) {
    bytes += other.bytes;
    calls_with_bytes += other.calls_with_bytes;
    flops += other.flops;
    calls_with_flops += other.calls_with_flops;
    for (std::size_t side = 0; side < memory.size(); ++side) {
      memory[side].self += other.memory[side].self;
      memory[side].total += other.memory[side].total;
    }
  }
};

// GPU work by its op and itself. Either may be outside the window, and then has no row.
struct Launch {
  RowIndex op_row = kNoRow;
  RowIndex work_row = kNoRow;
  NameId op{};
  NameId work{};

  bool operator==(const Launch&) const = default;
};

struct LaunchHash {
  std::size_t operator()(const Launch& key) const {
    return ((std::size_t{key.op_row} * 1'000'003 + key.work_row) * 1'000'003 + index_of(key.op)) *
               1'000'003 +
           index_of(key.work);
  }
};

// Part of a row's GPU time, under another name.
struct Part {
  RowIndex row = 0;
  NameId name{};
  std::int64_t calls = 0;
  Nanos time = 0;
};

// One part for each row and name, the largest first.
std::vector<Part> summed(std::vector<Part> parts) {
  const auto key = [](const Part& part) { return std::pair(part.row, part.name); };
  std::ranges::sort(parts, {}, key);
  std::vector<Part> sums;
  for (const Part& part : parts) {
    if (sums.empty() || key(sums.back()) != key(part)) sums.push_back({part.row, part.name});
    sums.back().calls += part.calls;
    sums.back().time += part.time;
  }
  std::ranges::stable_sort(sums, std::greater(), &Part::time);
  return sums;
}

// What a walk must know ahead, and what all walks share.
struct Survey {
  Survey(const Timeline& timeline, GroupBy group_by);

  RowNames names;
  // Host tracks come first, and the overhead tracks are the last of them.
  std::size_t host_count = 0;
  std::size_t first_overhead = 0;
  bool has_gpu_work = false;
  std::optional<StringId> memory_mark;
  std::vector<IdRange<EventId>> instants;  // By thread, if there are memory marks.
  // The events whose parent is a host event on another track, in the order of their parents.
  Column<std::size_t, EventId> caused;
  // Of each host event, counted up to two. A walk adds those on its own track.
  Column<EventId, std::uint8_t> children;
};

Survey::Survey(const Timeline& timeline, GroupBy group_by)
    : names(timeline, group_by),
      memory_mark(timeline.strings.find("[memory]")),
      instants(timeline.threads.size()) {
  for (const Track& track : timeline.tracks) {
    if (runs_on_cpu(track.role)) host_count = track.events.last;
    if (track.role < TrackRole::Overhead) first_overhead = track.events.last;
    if (track.role == TrackRole::Instants && memory_mark)
      instants[index_of(track.thread)] = track.events;
    has_gpu_work |= track.role == TrackRole::Stream;
  }
  children = Column<EventId, std::uint8_t>(host_count, 0);
  for (const Track& track : timeline.tracks) {
    if (track.role < TrackRole::Overhead || track.role == TrackRole::Profiler) continue;
    for (const EventId event : track.events) {
      const EventId parent = timeline.parent(event);
      if (index_of(parent) >= host_count || track.events.contains(parent)) continue;
      caused.push_back(event);
      if (index_of(event) < host_count) children[parent] = children[parent] == 0 ? 1 : 2;
    }
  }
  sort_by_merging_runs(caused.begin(), caused.end(), [&](EventId a, EventId b) {
    return timeline.parent(a) < timeline.parent(b);
  });
}

// Walks calls with a stack, so that all it keeps for an event is its duration. A row that is not a
// group has the number of its name.
class Aggregator {
 public:
  Aggregator(const Timeline& timeline, const TableSpec& spec, Survey& survey,
             const std::stop_token& stop)
      : timeline_(timeline),
        spec_(spec),
        stop_(stop),
        survey_(survey),
        names_(survey.names),
        grouping_(timeline, spec.group_by),
        flops_(timeline),
        bytes_(timeline, "bytes"),
        allocated_(timeline, "Bytes"),
        device_type_(timeline, "Device Type") {
    sums_.reserve(names_.size());
    for (const NameId name : IdRange<NameId>{0, names_.size()}) sums_.push_back({name});
  }

  // Host events, with the GPU work that they launched. No call may reach over either end.
  void add_calls(IdRange<EventId> calls) {
    if (calls.size() == 0) return;
    next_caused_ =
        std::ranges::lower_bound(survey_.caused, *calls.begin(), {},
                                 [this](EventId event) { return timeline_.parent(event); });
    while (calls.size() > 0) {
      const Track& track = timeline_.track(timeline_.track_of(*calls.begin()));
      const IdRange<EventId> part{calls.first, std::min(calls.last, track.events.last)};
      walk(track, part);
      calls.first = part.last;
    }
  }

  // Neither may have groups.
  void absorb(Aggregator& other) {
    for (std::size_t row = 0; row < sums_.size(); ++row) sums_[row].absorb(other.sums_[row]);
    for (const auto& [row, amounts] : other.amounts_) amounts_[row].add(amounts);
    for (const auto& [key, part] : other.launched_) {
      launched_[key].calls += part.calls;
      launched_[key].time += part.time;
    }
    adopters_.merge(other.adopters_);
    has_memory_ = {has_memory_[0] || other.has_memory_[0], has_memory_[1] || other.has_memory_[1]};
  }

  // Once all calls before the overhead tracks are in.
  std::vector<OpRow> rows() && {
    add_calls({survey_.first_overhead, survey_.host_count});
    for (const Track& track : timeline_.tracks) {
      if (runs_on_cpu(track.role) || track.role == TrackRole::Profiler) continue;
      for (const EventId event : track.events) {
        check_now_and_then(event);
        if (!is_host(timeline_.parent(event))) add_other_event(event, track, stack_[0]);
      }
    }
    const std::vector<RowIndex> order = largest_first(ranks());
    std::vector<OpRow> rows(order.size());
    in_batches(order.size(), [&](std::size_t place) {
      throw_if_stopped(stop_);
      sums_[order[place]].place = static_cast<RowIndex>(place);
      finish(rows[place], order[place]);
    });
    list_work(rows);
    return rows;
  }

 private:
  bool is_host(EventId event) const { return index_of(event) < survey_.host_count; }
  bool counts(EventId event) const {
    return !spec_.window || spec_.window->holds(timeline_, event);
  }
  void check_now_and_then(EventId event) const {
    if (index_of(event) % 0x10000 == 0) throw_if_stopped(stop_);
  }

  // The thread's instants from the start of `part` to the start of the next.
  IdRange<EventId> marks_during(const Track& track, IdRange<EventId> part) const {
    if (track.role != TrackRole::Host) return {};
    const IdRange<EventId> all = survey_.instants[index_of(track.thread)];
    const Nanos* starts = timeline_.events.start.begin();
    const auto first_from = [&](std::size_t call) {
      return static_cast<std::size_t>(
          std::lower_bound(starts + all.first, starts + all.last, starts[call]) - starts);
    };
    return {part.first == track.events.first ? all.first : first_from(part.first),
            part.last == track.events.last ? all.last : first_from(part.last)};
  }

  void walk(const Track& track, IdRange<EventId> part) {
    for (const EventId event : part) {
      const EventId parent = timeline_.parent(event);
      if (part.contains(parent)) survey_.children[parent] = survey_.children[parent] == 0 ? 1 : 2;
    }
    IdRange<EventId> marks = marks_during(track, part);
    for (const EventId event : part) {
      check_now_and_then(event);
      for (; marks.size() > 0 && timeline_.start(*marks.begin()) < timeline_.start(event);
           ++marks.first)
        add_allocation(*marks.begin());
      const EventId parent = timeline_.parent(event);
      const bool is_adopted = parent != kNoEvent && !part.contains(parent);
      const bool is_untimed = timeline_.has_flag(event, kUntimed);
      // Neither of these ends the events that are open.
      if (!is_adopted && !is_untimed) {
        while (depth_ > 0 && stack_[depth_].event != parent) close();
      }
      if (++depth_ >= stack_.size()) stack_.resize(2 * depth_);
      const Open& below = stack_[depth_ - 1];
      Open& open = stack_[depth_];
      open.event = event;
      open.is_nested = below.event == parent;
      add_host_event(open, track,
                     open.is_nested ? below
                     : is_adopted   ? adopters_[event]
                                    : stack_[0]);
      for (; next_caused_ != survey_.caused.end() && timeline_.parent(*next_caused_) == event;
           ++next_caused_)
        add_caused(*next_caused_, open);
      if (is_untimed) close();
    }
    for (const EventId mark : marks) add_allocation(mark);
    while (depth_ > 0) close();
  }

  void close() {
    const Open& top = stack_[depth_];
    Open& below = stack_[--depth_];
    if (top.has_totals) sums_[top.row].gpu_total += top.gpu_total;
    if (top.is_nested) below.gpu_total += top.gpu_total;
    if (survey_.memory_mark) pass_on_memory(top, below);
  }

  void pass_on_memory(const Open& closed, Open& below) {
    for (std::size_t side = 0; side < 2; ++side) {
      const double bytes = closed.memory_total[side];
      if (bytes != 0 && closed.has_totals) amounts_[closed.row].memory[side].total += bytes;
      if (closed.is_nested) below.memory_total[side] += bytes;
    }
  }

  RowIndex add_call(EventId event, EventId op, const Track& track) {
    const NameId name = names_.of_row(event);
    const RowIndex row = grouping_.splits()
                             ? row_of_group(name, grouping_.group_of(event, op, track))
                             : static_cast<RowIndex>(name);
    ++sums_[row].calls;
    return row;
  }

  RowIndex row_of_group(NameId name, StringId group) {
    if (group == StringId{0}) return static_cast<RowIndex>(name);
    const auto [entry, is_new] = grouped_row_.try_emplace(
        std::uint64_t{index_of(name)} << 32 | index_of(group), static_cast<RowIndex>(sums_.size()));
    if (is_new) sums_.push_back({name, group});
    return entry->second;
  }

  void add_host_event(Open& open, const Track& track, const Open& parent) {
    const EventId event = open.event;
    const bool is_op = owns_work(timeline_.kind(event));
    open.op = is_op ? event : parent.op;
    open.op_row = parent.op_row;
    open.has_totals = false;
    open.gpu_total = 0;
    open.memory_total = {};
    // An only child with its parent's name is the same call, dispatched again.
    if (parent.event != kNoEvent && survey_.children[parent.event] == 1 &&
        names_.of(event) == names_.of(parent.event)) {
      open.row = parent.row;
      return;
    }
    const bool is_timed = !timeline_.has_flag(event, kInstant | kUntimed);
    const Nanos duration = timeline_.duration(event);
    if (is_timed && parent.row != kNoRow) sums_[parent.row].cpu_self -= duration;
    open.row = counts(event) ? add_call(event, open.op, track) : kNoRow;
    if (is_op) open.op_row = open.row;
    if (!is_timed || open.row == kNoRow) return;
    Sums& sums = sums_[open.row];
    sums.on_cpu = sums.off_gpu = true;
    sums.durations.add(duration);
    sums.cpu_self += duration;
    sums.cpu_total += duration;
    open.has_totals = is_op;
    if (!flops_.has_formula(event)) return;
    if (const std::optional<double> flops = flops_.of(event)) {
      amounts_[open.row].flops += *flops;
      ++amounts_[open.row].calls_with_flops;
    }
  }

  void add_caused(EventId event, Open& call) {
    if (is_host(event)) {
      adopters_.emplace(event, call);
      return;
    }
    if (is_gpu_work(timeline_.kind(event))) call.gpu_total += timeline_.duration(event);
    if (last_track_ == nullptr || !last_track_->events.contains(event))
      last_track_ = &timeline_.track(timeline_.track_of(event));
    add_other_event(event, *last_track_, call);
  }

  void add_other_event(EventId event, const Track& track, const Open& call) {
    const RowIndex row = counts(event) ? add_call(event, call.op, track) : kNoRow;
    if (timeline_.has_flag(event, kInstant | kUntimed)) return;
    const Nanos duration = timeline_.duration(event);
    const bool is_work = track.role == TrackRole::Stream;
    if (is_work && call.op_row != kNoRow) sums_[call.op_row].gpu_self += duration;
    const bool is_listed = call.op != kNoEvent || spec_.group_by == GroupBy::Class;
    if (is_work && is_listed && (row != kNoRow || call.op_row != kNoRow)) {
      Part& part = launched_[{call.op_row, row, call.op == kNoEvent ? kNoName : names_.of(call.op),
                              names_.of(event)}];
      ++part.calls;
      part.time += duration;
    }
    if (row == kNoRow) return;
    Sums& sums = sums_[row];
    sums.durations.add(duration);
    (is_on_gpu(track.role) ? sums.on_gpu : sums.off_gpu) = true;
    (is_on_gpu(track.role) ? sums.gpu_total : sums.cpu_total) += duration;
    if (!is_work) return;
    sums.on_stream = true;
    sums.gpu_self += duration;
    if (timeline_.kind(event) == Kind::Kernel) return;
    if (const auto bytes = bytes_.of(event)) {
      amounts_[row].bytes += static_cast<double>(*bytes);
      ++amounts_[row].calls_with_bytes;
    }
  }

  // PyTorch marks each allocation and release with an instant, which belongs to the op around it.
  void add_allocation(EventId mark) {
    if (timeline_.symbol(mark).name != survey_.memory_mark) return;
    const std::size_t side = device_type_.of(mark).value_or(0) == 0 ? 0 : 1;
    has_memory_[side] = true;
    while (depth_ > 0 && timeline_.end(stack_[depth_].event) < timeline_.start(mark)) close();
    if (depth_ == 0) return;
    const auto bytes = static_cast<double>(allocated_.of(mark).value_or(0));
    Open& around = stack_[depth_];
    around.memory_total[side] += bytes;
    if (around.op_row != kNoRow) amounts_[around.op_row].memory[side].self += bytes;
  }

  std::vector<RowRank> ranks() {
    std::vector<RowRank> all;
    all.reserve(sums_.size());
    for (std::size_t row = 0; row < sums_.size(); ++row) {
      Sums& sums = sums_[row];
      if (sums.calls == 0) continue;
      // Children that cross each other can add up to more than their parent.
      sums.cpu_self = std::max<Nanos>(0, sums.cpu_self);
      all.emplace_back(row, names_.kind(sums.name),
                       RowRank::Times{sums.gpu_self, sums.cpu_self, sums.gpu_total, sums.cpu_total},
                       names_.name(sums.name), grouping_.text(sums.group));
    }
    return all;
  }

  void finish(OpRow& row, RowIndex index) {
    Sums& sums = sums_[index];
    row.name = names_.name(sums.name);
    row.short_name = names_.short_name(sums.name);
    row.kind = names_.kind(sums.name);
    row.group = grouping_.text(sums.group);
    row.calls = sums.calls;
    if (sums.on_cpu) row.cpu_self = sums.cpu_self;
    if (sums.off_gpu) row.cpu_total = sums.cpu_total;
    const bool could_launch = survey_.has_gpu_work && sums.on_cpu && row.kind != Kind::Python;
    if (could_launch || sums.on_stream || sums.gpu_self > 0) row.gpu_self = sums.gpu_self;
    if (could_launch || sums.on_gpu) row.gpu_total = sums.gpu_total;
    const auto timed_calls = static_cast<std::int64_t>(sums.durations.size());
    const Spread spread = std::move(sums.durations).spread();
    std::tie(row.min, row.median, row.p95, row.max, row.deviation) =
        std::tie(spread.min, spread.median, spread.p95, spread.max, spread.deviation);
    const auto found = amounts_.find(index);
    add_amounts(row, found == amounts_.end() ? Amounts() : found->second, timed_calls);
  }

  void add_amounts(OpRow& row, const Amounts& amounts, std::int64_t timed_calls) const {
    if (timed_calls == 0) return;
    if (amounts.calls_with_bytes == timed_calls) row.bytes = saturated(amounts.bytes);
    if (amounts.calls_with_flops == timed_calls) row.flops = saturated(amounts.flops);
    if (!owns_work(row.kind)) return;
    if (has_memory_[0]) {
      row.cpu_memory_self = saturated(amounts.memory[0].self);
      row.cpu_memory_total = saturated(amounts.memory[0].total);
    }
    if (has_memory_[1]) {
      row.gpu_memory_self = saturated(amounts.memory[1].self);
      row.gpu_memory_total = saturated(amounts.memory[1].total);
    }
  }

  void list_work(std::vector<OpRow>& rows) const {
    std::vector<Part> work;
    std::vector<Part> launchers;
    for (const auto& [key, part] : launched_) {
      if (key.op_row != kNoRow) work.push_back({key.op_row, key.work, part.calls, part.time});
      if (key.work_row == kNoRow) continue;
      if (key.op != kNoName) launchers.push_back({key.work_row, key.op, part.calls, part.time});
      const bool is_class = sums_[key.work_row].name != key.work;
      if (is_class) work.push_back({key.work_row, key.work, part.calls, part.time});
    }
    for (const Part& part : summed(std::move(work))) {
      OpRow& row = rows[sums_[part.row].place];
      row.work.push_back({std::string(names_.name(part.name)), names_.kind(part.name), part.calls,
                          part.time, names_.short_name(part.name)});
    }
    for (const Part& part : summed(std::move(launchers))) {
      std::string& launcher = rows[sums_[part.row].place].launched_by;
      if (launcher.empty()) launcher = names_.name(part.name);
    }
  }

  const Timeline& timeline_;
  const TableSpec& spec_;
  const std::stop_token& stop_;
  Survey& survey_;
  const RowNames& names_;
  Grouping grouping_;
  FlopCounter flops_;
  IntegerArgument bytes_;
  IntegerArgument allocated_;
  IntegerArgument device_type_;
  std::array<bool, 2> has_memory_{};
  const EventId* next_caused_ = nullptr;
  const Track* last_track_ = nullptr;
  std::vector<Open> stack_ = {Open()};  // The first stands for no event, and is never closed.
  std::size_t depth_ = 0;
  std::unordered_map<EventId, Open> adopters_;  // Of overhead records, until their track's turn.

  std::unordered_map<std::uint64_t, RowIndex> grouped_row_;
  std::unordered_map<Launch, Part, LaunchHash> launched_;
  std::unordered_map<RowIndex, Amounts> amounts_;
  std::vector<Sums> sums_;
};

// Where to cut the first `count` events into about equal parts, between outermost calls.
std::vector<std::size_t> cuts(const Timeline& timeline, std::size_t count, std::size_t parts) {
  std::vector<std::size_t> places = {0};
  for (std::size_t part = 1; part <= parts; ++part) {
    std::size_t at = std::max(places.back(), count * part / parts);
    while (at < count && (timeline.parent(id_at<EventId>(at)) != kNoEvent ||
                          timeline.has_flag(id_at<EventId>(at), kUntimed)))
      ++at;
    places.push_back(at);
  }
  return places;
}

}  // namespace

std::vector<OpRow> aggregate(const Timeline& timeline, const TableSpec& spec,
                             const std::stop_token& stop) {
  Survey survey(timeline, spec.group_by);
  // Each part has a row for every name, and would number groups in its own way.
  const bool can_share = !splits_rows(spec.group_by) && survey.names.size() <= 50'000;
  const std::size_t count = can_share ? std::clamp<std::size_t>(core_count(), 2, 8) : 1;
  const std::vector<std::size_t> places = cuts(timeline, survey.first_overhead, count);
  std::vector<std::unique_ptr<Aggregator>> parts(count);
  parallel_for(count, [&](std::size_t part) {
    parts[part] = std::make_unique<Aggregator>(timeline, spec, survey, stop);
    parts[part]->add_calls({places[part], places[part + 1]});
  });
  for (; parts.size() > 1; parts.pop_back()) parts[0]->absorb(*parts.back());
  return std::move(*parts[0]).rows();
}

}  // namespace warpsight
