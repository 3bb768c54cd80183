#include "analysis/host/host_activity.h"

#include <algorithm>

#include "analysis/index/walks.h"
#include "analysis/names/activities.h"
#include "analysis/names/traits.h"
#include "base/merge_runs.h"
#include "storage/model/replay.h"

namespace warpsight {
namespace {

// The driver sets itself up inside whichever call first needs it. Such a call takes this long,
// where it otherwise takes microseconds.
constexpr Nanos kSlowFirstCall = 1'000'000;
// Libraries create their handles in a later cudaFree or cudaMalloc, which takes longer still.
constexpr Nanos kSlowAllocation = 100'000'000;
// More of those than this are a habit of the program, and not its start.
constexpr std::size_t kMostSlowAllocations = 8;

using Pieces = std::vector<IntervalSet::Piece>;

class ActivityReader {
 public:
  explicit ActivityReader(const Timeline& timeline)
      : timeline_(timeline),
        activities_(timeline, activity_named),
        calls_(timeline.symbols.size()),
        has_work_(timeline.size()) {}

  HostActivity read() && {
    for (const Track& track : tracks_with(timeline_, TrackRole::Stream)) add_stream(track);
    for (const Track& track : tracks_with(timeline_, TrackRole::Host, TrackRole::Overhead))
      add_host_track(track);
    sort_out_launches_without_work();
    Pieces set_up = slow_first_calls();
    add_ops_around(set_up);
    add_ops_around(compiling_);
    set_up.insert(set_up.end(), compiling_.begin(), compiling_.end());
    result_.set_up = IntervalSet(std::move(set_up));
    result_.compiling = IntervalSet(std::move(compiling_));
    result_.profiler = IntervalSet(std::move(profiler_));
    for (auto& [thread, pieces] : data_loading_)
      result_.data_loading[thread] = IntervalSet(std::move(pieces));
    for (auto& [process, pieces] : allocating_)
      result_.allocating[process] = IntervalSet(std::move(pieces));
    add_collections();
    add_waits_in_python();
    for (auto& [process, calls] : result_.blocking_calls) {
      sort_by_merging_runs(calls.begin(), calls.end(), [this](EventId a, EventId b) {
        return timeline_.end(a) < timeline_.end(b);
      });
    }
    return std::move(result_);
  }

 private:
  struct Calls {
    std::int64_t count = 0;
    Nanos time = 0;
    EventId first = kNoEvent;
  };

  std::size_t symbol_of(EventId event) const { return index_of(timeline_.events.symbol[event]); }
  IntervalSet::Piece piece_of(EventId event) const { return {timeline_.interval(event), event}; }
  ProcessId process_of(EventId event) const {
    return timeline_.thread(timeline_.track(timeline_.track_of(event))).process;
  }

  void count(EventId event) {
    Calls& calls = calls_[symbol_of(event)];
    ++calls.count;
    calls.time += timeline_.duration(event);
    if (calls.first == kNoEvent || timeline_.start(event) < timeline_.start(calls.first))
      calls.first = event;
  }

  void add_stream(const Track& track) {
    for (const EventId event : track.events) {
      const EventId call = launch_of(timeline_, event);
      if (call == kNoEvent || timeline_.has_flag(event, kUntimed)) continue;
      count(event);
      has_work_[index_of(call)] = true;
      if (timeline_.kind(event) == Kind::Memcpy &&
          blocks_the_host(timeline_.name(call), timeline_.name(event)))
        result_.blocking_calls[process_of(call)].push_back(call);
    }
  }

  void add_host_track(const Track& track) {
    const ProcessId process = timeline_.thread(track).process;
    EventId capture = kNoEvent;
    for (const EventId event : track.events) {
      if (timeline_.has_flag(event, kUntimed | kUnclosed | kReplayed)) continue;
      count(event);
      const Activity activity = activities_[event];
      if (timeline_.duration(event) >= kSlowAllocation &&
          (activity == Activity::Allocating ||
           has_trait(timeline_.name(event), Trait::CreatesStream)))
        slow_allocations_.push_back(piece_of(event));
      if (activity == Activity::None) continue;
      if (activity == Activity::Launching && lacks_work(event)) without_work_.push_back(event);
      if (activity == Activity::DataLoading) data_loading_[track.thread].push_back(piece_of(event));
      if (activity == Activity::Compiling) compiling_.push_back(piece_of(event));
      if (activity == Activity::Profiler) profiler_.push_back(piece_of(event));
      if (activity == Activity::Allocating) allocating_[process].push_back(piece_of(event));
      if (activity == Activity::CollectingGarbage) collections_.push_back(event);
      if (activity == Activity::Synchronising) result_.blocking_calls[process].push_back(event);
      if (activity == Activity::BeginningCapture) capture = event;
      if (activity == Activity::EndingCapture && capture != kNoEvent)
        captures_.push_back({{timeline_.start(capture), timeline_.end(event)}, capture});
    }
  }

  // PyTorch's profiler puts them among its Python slices.
  void add_collections() {
    if (activities_.has(Activity::CollectingGarbage)) {
      for (const EventId slice : events_on(timeline_, TrackRole::Python)) {
        if (activities_[slice] == Activity::CollectingGarbage &&
            !timeline_.has_flag(slice, kUntimed | kUnclosed))
          collections_.push_back(slice);
      }
    }
    std::map<ProcessId, Pieces> by_process;
    for (const EventId event : collections_) {
      if (result_.compiling.within(timeline_.interval(event)) == 0)
        by_process[process_of(event)].push_back(piece_of(event));
    }
    for (auto& [process, pieces] : by_process)
      result_.collecting_garbage[process] = IntervalSet(std::move(pieces));
  }

  void add_waits_in_python() {
    for (const Track& track : tracks_with(timeline_, TrackRole::Python)) {
      Nanos waits_until = -kMaxTime;
      for (const EventId slice : track.events) {
        if (activities_[slice] != Activity::Synchronising ||
            timeline_.has_flag(slice, kUntimed | kUnclosed) || timeline_.start(slice) < waits_until)
          continue;
        waits_until = timeline_.end(slice);
        result_.blocking_calls[timeline_.thread(track).process].push_back(slice);
      }
    }
  }

  // A runtime call and the driver call inside it are one launch, and either may have the work.
  bool lacks_work(EventId launch) const {
    if (has_work_[index_of(launch)]) return false;
    const EventId outer = timeline_.parent(launch);
    if (outer != kNoEvent && activities_[outer] == Activity::Launching) return false;
    for (std::size_t inner = index_of(launch) + 1;
         inner < timeline_.size() && timeline_.parent(id_at<EventId>(inner)) == launch; ++inner) {
      if (has_work_[inner]) return false;
    }
    return true;
  }

  void sort_out_launches_without_work() {
    const IntervalSet captures(captures_);
    for (const EventId launch : without_work_) {
      const Nanos time = timeline_.start(launch);
      if (captures.within({time, time + 1}) > 0) {
        ++result_.captured_launches;
      } else {
        result_.lost_launches[process_of(launch)].push_back(time);
      }
    }
    for (auto& [process, times] : result_.lost_launches) std::ranges::sort(times);
    compiling_.insert(compiling_.end(), captures_.begin(), captures_.end());
  }

  // A library's first call loads its kernels, and does much else that leaves no record.
  void add_ops_around(Pieces& pieces) const {
    for (const IntervalSet::Piece& record : Pieces(pieces)) {
      EventId op = timeline_.parent(record.event);
      for (int level = 0; level < 3 && op != kNoEvent && timeline_.kind(op) != Kind::Op; ++level)
        op = timeline_.parent(op);
      if (op == kNoEvent || timeline_.kind(op) != Kind::Op) continue;
      const Calls& calls = calls_[symbol_of(op)];
      const Nanos duration = timeline_.duration(op);
      // With no other call to compare, only an op of the framework is small enough to blame whole.
      const bool stands_out = calls.count > 1
                                  ? duration / 10 > (calls.time - duration) / (calls.count - 1)
                                  : has_trait(timeline_.name(op), Trait::AtenOp);
      if (stands_out) pieces.push_back(piece_of(op));
    }
  }

  Pieces slow_first_calls() const {
    Pieces pieces = slow_allocations_.size() <= kMostSlowAllocations ? slow_allocations_ : Pieces();
    for (const Calls& calls : calls_) {
      const EventId first = calls.first;
      if (first == kNoEvent) continue;
      const EventId call =
          timeline_.kind(first) == Kind::Kernel ? launch_of(timeline_, first) : first;
      if (timeline_.kind(call) != Kind::Api || timeline_.duration(call) < kSlowFirstCall) continue;
      // A first call that is no slower than the later ones has set nothing up.
      const Calls& alike = calls_[symbol_of(call)];
      const Nanos duration = timeline_.duration(call);
      const bool is_usual =
          alike.count > 2 && duration < 2 * ((alike.time - duration) / (alike.count - 1));
      const std::string_view name = timeline_.name(call);
      if (has_trait(name, Trait::DriverCall) && !is_usual && !has_trait(name, Trait::MayWaitForGpu))
        pieces.push_back(piece_of(call));
    }
    return pieces;
  }

  const Timeline& timeline_;
  BySymbol<Activity> activities_;
  std::vector<Calls> calls_;    // By symbol.
  std::vector<bool> has_work_;  // By event.
  std::vector<EventId> without_work_;
  std::vector<EventId> collections_;
  std::map<ThreadId, Pieces> data_loading_;
  std::map<ProcessId, Pieces> allocating_;
  Pieces compiling_;
  Pieces captures_;
  Pieces profiler_;
  Pieces slow_allocations_;
  HostActivity result_;
};

}  // namespace

HostActivity host_activity(const Timeline& timeline) {
  return ActivityReader(timeline).read();
}

}  // namespace warpsight
