#pragma once

#include <map>
#include <optional>
#include <string>
#include <unordered_map>

#include "storage/build/gpu_builder.h"
#include "storage/build/keyed_cache.h"
#include "storage/import/protobuf/wire.h"

namespace warpsight::perfetto {

// The tables of InternedData that are read, by their field numbers.
enum class Interned : std::uint32_t {
  Categories = 1,
  EventNames = 2,
  AnnotationNames = 3,
  GpuSpecifications = 24,
  AnnotationStrings = 29,
  Kernels = 1000,
  LaunchArgNames = 1001,
};

// What events with one EventKey share.
struct EventForm {
  SymbolId symbol{};
  ArgSetId args = kEmptyArgSet;
  std::optional<ThreadId> stream;  // Set if it lies on a GPU, whatever its track.
};

// What one writer's packets take from its earlier ones.
class Sequence {
 public:
  void clear();
  void intern(std::string_view interned_data);
  void set_defaults(std::string_view packet_defaults);
  // Empty if it was never defined. The view lasts until the next packet.
  std::optional<std::string_view> text(Interned table, std::uint64_t id) const;

  std::uint64_t default_track = 0;
  std::uint64_t default_clock = 0;
  bool has_packets = false;
  KeyedCache<EventForm> forms;

 private:
  // By table and id. Writers count ids from 1, so the two fit in one number.
  std::unordered_map<std::uint64_t, std::string> texts_;
};

// Brings times onto the trace's main clock.
class Clocks {
 public:
  void read_snapshot(std::string_view snapshot, std::uint64_t sequence);
  // Empty if the time is out of range, or on a clock that cannot be related to the main one.
  MaybeNanos convert(std::uint64_t clock, std::uint64_t sequence, std::uint64_t time);

 private:
  struct Clock {
    std::uint64_t unit = 1;
    std::uint64_t offset = 0;  // Modulo 2^64.
    bool is_incremental = false;
    std::uint64_t last = 0;
  };
  using Key = std::pair<std::uint64_t, std::uint64_t>;
  static Key key_of(std::uint64_t clock, std::uint64_t sequence);

  std::optional<std::uint64_t> main_;
  std::map<Key, Clock> clocks_;
};

}  // namespace warpsight::perfetto
