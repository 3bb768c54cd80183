#pragma once

#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "storage/build/run_builder.h"
#include "storage/import/chrome/pairing.h"

namespace warpsight::perfetto {

// The events of one track. A file need not be in time order, and a track may be described after its
// events, so they are held until its end.
struct TrackEvents {
  // The thread of an event that lies where its track does.
  static constexpr auto kOnTrack = static_cast<ThreadId>(~std::uint32_t{0});

  struct End {
    Nanos time = 0;
    ArgsId args = kNoArgs;
    std::uint32_t begins_before = 0;  // In the file.
  };
  struct FlowPoint {
    std::uint64_t id = 0;
    Nanos time = 0;
    SymbolId symbol{};
    bool is_last = false;
  };

  Column<std::size_t, EventRecord> begins;
  Column<std::size_t, End> ends;
  Column<std::size_t, EventRecord> whole;  // Those that need no end.
  std::vector<Counter::Sample> samples;
  std::vector<FlowPoint> flow_points;
};

// Gives each of `begins` its duration, or the flag kUnclosed. `ends_in_order` says that the writer
// lists the ends in the order of their begins, as PyTorch does.
void pair_slices(TrackEvents& events, bool ends_in_order, RunBuilder& builder);

class Tracks {
 public:
  void describe(std::string_view track_descriptor);
  // For writers that came before tracks.
  void describe_thread(std::uint64_t uuid, std::string_view thread_descriptor);
  void name_processes(std::string_view process_tree);
  TrackEvents& events(std::uint64_t uuid) {
    if (last_ == nullptr || last_uuid_ != uuid) last_ = &track(uuid);
    last_uuid_ = uuid;
    return last_->events;
  }

  void add_to(RunBuilder& builder, bool from_pytorch, const Progress& progress);

 private:
  struct Description {
    std::uint64_t uuid = 0;
    std::uint64_t parent = 0;
    std::string name;
    std::optional<std::int64_t> pid;
    std::optional<std::int64_t> tid;
    std::string unit;  // Of a counter, as are the next two.
    double scale = 1;
    bool is_incremental = false;
    TrackEvents events;
  };

  Description& track(std::uint64_t uuid);
  void describe_counter(Description& track, std::string_view counter_descriptor);
  ProcessId process_of(const Description& track, RunBuilder& builder, bool from_pytorch);
  void add_events(Description& track, ProcessId process, RunBuilder& builder,
                  chrome::FlowChains& flows);

  std::unordered_map<std::uint64_t, Description> tracks_;
  std::vector<Description*> in_order_;
  std::unordered_map<std::int64_t, std::string> process_names_;
  Description* last_ = nullptr;
  std::uint64_t last_uuid_ = 0;
};

}  // namespace warpsight::perfetto
