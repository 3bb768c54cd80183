#include "analysis/tables/aggregator.h"

#include <algorithm>
#include <array>
#include <tuple>
#include <unordered_map>

#include "analysis/arguments.h"
#include "analysis/kernels/flops.h"
#include "analysis/statistics.h"
#include "analysis/tables/grouping.h"
#include "analysis/tables/row_names.h"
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
  // Where its timed events are, which decides the figures that it has.
  bool on_cpu = false;
  bool off_gpu = false;
  bool on_gpu = false;
  bool on_stream = false;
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

// Walks each thread's calls with a stack, so that all it keeps for an event is its duration, a byte
// for a host event, and an id for GPU work.
class Aggregator {
 public:
  Aggregator(const Timeline& timeline, const TableSpec& spec, const std::stop_token& stop)
      : timeline_(timeline),
        spec_(spec),
        stop_(stop),
        names_(timeline, spec.group_by),
        grouping_(timeline, spec.group_by),
        flops_(timeline),
        bytes_(timeline, "bytes"),
        device_type_(timeline, "Device Type"),
        memory_mark_(timeline.strings.find("[memory]")),
        instants_(timeline.threads.size()),
        ungrouped_row_(names_.size(), kNoRow) {
    for (const Track& track : timeline.tracks) {
      if (runs_on_cpu(track.role)) host_count_ = track.events.last;
      if (track.role == TrackRole::Instants && memory_mark_)
        instants_[index_of(track.thread)] = track.events;
      has_gpu_work_ |= track.role == TrackRole::Stream;
    }
  }

  std::vector<OpRow> rows() && {
    survey();
    for (const Track& track : timeline_.tracks) {
      if (runs_on_cpu(track.role)) {
        walk(track);
      } else if (track.role != TrackRole::Profiler) {
        for (const EventId event : track.events) {
          check_now_and_then(event);
          if (!is_host(timeline_.parent(event))) add_other_event(event, track, {});
        }
      }
    }
    children_ = {};
    caused_ = {};
    std::vector<OpRow> rows(sums_.size());
    // Many small rows are handed out in batches, and a few large ones singly.
    const std::size_t batch = rows.size() / 1024 + 1;
    parallel_for((rows.size() + batch - 1) / batch, [&](std::size_t number) {
      throw_if_stopped(stop_);
      for (std::size_t i = number * batch; i < std::min(rows.size(), (number + 1) * batch); ++i)
        finish(rows[i], static_cast<RowIndex>(i));
    });
    list_work(rows);
    return rows;
  }

 private:
  bool is_host(EventId event) const { return index_of(event) < host_count_; }
  bool counts(EventId event) const {
    return !spec_.window || spec_.window->holds(timeline_, event);
  }
  void check_now_and_then(EventId event) const {
    if (index_of(event) % 0x10000 == 0) throw_if_stopped(stop_);
  }

  // Finds what the walk must know ahead.
  void survey() {
    children_ = Column<EventId, std::uint8_t>(host_count_, 0);
    events_of_name_.resize(names_.size());
    for (const Track& track : timeline_.tracks) {
      if (track.role == TrackRole::Profiler) continue;
      for (const EventId event : track.events) {
        check_now_and_then(event);
        ++events_of_name_[index_of(names_.of_row(event))];
        const EventId parent = timeline_.parent(event);
        if (!is_host(parent)) continue;
        if (is_host(event)) children_[parent] = children_[parent] == 0 ? 1 : 2;
        if (!track.events.contains(parent)) caused_.push_back(event);
      }
    }
    sort_by_merging_runs(caused_.begin(), caused_.end(), [this](EventId a, EventId b) {
      return timeline_.parent(a) < timeline_.parent(b);
    });
  }

  void walk(const Track& track) {
    IdRange<EventId> marks =
        track.role == TrackRole::Host ? instants_[index_of(track.thread)] : IdRange<EventId>();
    for (const EventId event : track.events) {
      check_now_and_then(event);
      for (; marks.size() > 0 && timeline_.start(*marks.begin()) < timeline_.start(event);
           ++marks.first)
        add_allocation(*marks.begin());
      const EventId parent = timeline_.parent(event);
      const bool is_adopted = parent != kNoEvent && !track.events.contains(parent);
      const bool is_untimed = timeline_.has_flag(event, kUntimed);
      // Neither of these ends the events that are open.
      if (!is_adopted && !is_untimed) {
        while (!stack_.empty() && stack_.back().event != parent) close();
      }
      const bool is_nested = !stack_.empty() && stack_.back().event == parent;
      Open open = add_host_event(event, track,
                                 is_nested    ? stack_.back()
                                 : is_adopted ? adopter_of(event)
                                              : Open());
      open.is_nested = is_nested;
      for (; next_caused_ < caused_.size() && timeline_.parent(caused_[next_caused_]) == event;
           ++next_caused_)
        add_caused(caused_[next_caused_], open);
      stack_.push_back(open);
      if (is_untimed) close();
    }
    for (const EventId mark : marks) add_allocation(mark);
    while (!stack_.empty()) close();
  }

  Open adopter_of(EventId record) {
    const auto found = adopters_.extract(record);
    return found ? found.mapped() : Open();
  }

  void close() {
    const Open& top = stack_.back();
    if (top.has_totals) sums_[top.row].gpu_total += top.gpu_total;
    if (top.is_nested) stack_[stack_.size() - 2].gpu_total += top.gpu_total;
    for (std::size_t side = 0; side < 2; ++side) {
      const double bytes = top.memory_total[side];
      if (bytes == 0) continue;
      if (top.has_totals) amounts_[top.row].memory[side].total += bytes;
      if (top.is_nested) stack_[stack_.size() - 2].memory_total[side] += bytes;
    }
    stack_.pop_back();
  }

  RowIndex add_call(EventId event, EventId op, const Track& track) {
    const NameId name = names_.of_row(event);
    const StringId group = grouping_.splits() ? grouping_.group_of(event, op, track) : StringId{0};
    RowIndex& row =
        group == StringId{0}
            ? ungrouped_row_[index_of(name)]
            : grouped_row_
                  .try_emplace(std::uint64_t{index_of(name)} << 32 | index_of(group), kNoRow)
                  .first->second;
    if (row == kNoRow) {
      row = static_cast<RowIndex>(sums_.size());
      sums_.push_back({name, group});
      if (!grouping_.splits() && !spec_.window)
        sums_.back().durations.reserve(events_of_name_[index_of(name)]);
    }
    ++sums_[row].calls;
    return row;
  }

  Open add_host_event(EventId event, const Track& track, const Open& parent) {
    Open open{event, kNoRow, parent.op, parent.op_row};
    const bool is_op = owns_work(timeline_.kind(event));
    if (is_op) open.op = event;
    // An only child with its parent's name is the same call, dispatched again.
    if (parent.event != kNoEvent && children_[parent.event] == 1 &&
        names_.of(event) == names_.of(parent.event)) {
      open.row = parent.row;
      return open;
    }
    const bool is_timed = !timeline_.has_flag(event, kInstant | kUntimed);
    const Nanos duration = timeline_.duration(event);
    if (is_timed && parent.row != kNoRow) sums_[parent.row].cpu_self -= duration;
    if (counts(event)) open.row = add_call(event, open.op, track);
    if (is_op) open.op_row = open.row;
    if (!is_timed || open.row == kNoRow) return open;
    Sums& sums = sums_[open.row];
    sums.on_cpu = sums.off_gpu = true;
    sums.durations.add(duration);
    sums.cpu_self += duration;
    sums.cpu_total += duration;
    open.has_totals = is_op;
    if (!flops_.has_formula(event)) return open;
    if (const std::optional<double> flops = flops_.of(event)) {
      amounts_[open.row].flops += *flops;
      ++amounts_[open.row].calls_with_flops;
    }
    return open;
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
    if (timeline_.symbol(mark).name != memory_mark_) return;
    const std::size_t side = device_type_.of(mark).value_or(0) == 0 ? 0 : 1;
    has_memory_[side] = true;
    while (!stack_.empty() && timeline_.end(stack_.back().event) < timeline_.start(mark)) close();
    if (stack_.empty()) return;
    const auto bytes = static_cast<double>(bytes_.of(mark).value_or(0));
    Open& around = stack_.back();
    around.memory_total[side] += bytes;
    if (around.op_row != kNoRow) amounts_[around.op_row].memory[side].self += bytes;
  }

  void finish(OpRow& row, RowIndex index) {
    Sums& sums = sums_[index];
    row.name = names_.name(sums.name);
    row.short_name = names_.short_name(sums.name);
    row.kind = names_.kind(sums.name);
    row.group = grouping_.text(sums.group);
    row.calls = sums.calls;
    // Children that cross each other can add up to more than their parent.
    if (sums.on_cpu) row.cpu_self = std::max<Nanos>(0, sums.cpu_self);
    if (sums.off_gpu) row.cpu_total = sums.cpu_total;
    const bool could_launch = has_gpu_work_ && sums.on_cpu && row.kind != Kind::Python;
    if (could_launch || sums.on_stream) row.gpu_self = sums.gpu_self;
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
      OpRow& row = rows[part.row];
      if (owns_work(row.kind)) row.gpu_self = row.gpu_self.value_or(0) + part.time;
      row.work.push_back({std::string(names_.name(part.name)), names_.kind(part.name), part.calls,
                          part.time, names_.short_name(part.name)});
    }
    for (const Part& part : summed(std::move(launchers))) {
      if (rows[part.row].launched_by.empty()) rows[part.row].launched_by = names_.name(part.name);
    }
  }

  const Timeline& timeline_;
  const TableSpec& spec_;
  const std::stop_token& stop_;
  RowNames names_;
  Grouping grouping_;
  FlopCounter flops_;
  WholeArgument bytes_;
  WholeArgument device_type_;
  std::optional<StringId> memory_mark_;
  std::vector<IdRange<EventId>> instants_;  // By thread.
  std::size_t host_count_ = 0;  // Host tracks come first, so their events are those below this id.
  bool has_gpu_work_ = false;
  std::array<bool, 2> has_memory_{};
  Column<EventId, std::uint8_t> children_;  // Of each host event, counted up to two.
  std::vector<std::uint32_t> events_of_name_;
  // The events whose parent is a host event on another track, in the order of their parents.
  Column<std::size_t, EventId> caused_;
  std::size_t next_caused_ = 0;
  const Track* last_track_ = nullptr;
  std::vector<Open> stack_;
  std::unordered_map<EventId, Open> adopters_;  // Of overhead records, until their track's turn.
  std::vector<RowIndex> ungrouped_row_;
  std::unordered_map<std::uint64_t, RowIndex> grouped_row_;
  std::unordered_map<Launch, Part, LaunchHash> launched_;
  std::unordered_map<RowIndex, Amounts> amounts_;
  std::vector<Sums> sums_;
};

}  // namespace

std::vector<OpRow> aggregate(const Timeline& timeline, const TableSpec& spec,
                             const std::stop_token& stop) {
  return Aggregator(timeline, spec, stop).rows();
}

}  // namespace warpsight
