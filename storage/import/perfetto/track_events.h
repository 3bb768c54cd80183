#pragma once

#include <vector>

#include "storage/import/perfetto/annotations.h"
#include "storage/import/perfetto/tracks.h"
#include "storage/import/protobuf/event_key.h"

namespace warpsight::perfetto {

// Reads TrackEvents: the slices, instants and counter samples of any writer.
class TrackEventReader {
 public:
  TrackEventReader(GpuBuilder<RunBuilder>& gpu, Tracks& tracks) : gpu_(gpu), tracks_(tracks) {}

  void read(std::string_view message, Sequence& sequence, MaybeNanos time);

 private:
  enum class Type : std::uint8_t { Unknown, Begin, End, Instant, Counter, Complete };
  struct Event {
    Type type = Type::Unknown;
    std::uint64_t track = 0;
    MaybeNanos time;
    Nanos duration = 0;
    protobuf::Field name;
    protobuf::Field category;
    double value = 0;
    bool has_flows = false;
  };

  Event parse(std::string_view message, const Sequence& sequence);
  static void parse_legacy(std::string_view message, Event& event);
  EventRecord record_of(const Event& event, Sequence& sequence);
  void sort_annotations();
  EventForm form_of(const Event& event, const Sequence& sequence);
  std::optional<StreamArgs> place_on_gpu(Kind kind, std::string_view name) const;
  const Annotation* find(std::string_view name) const;
  void add_flow_points(std::string_view message, const EventRecord& record, TrackEvents& track);

  GpuBuilder<RunBuilder>& gpu_;
  Tracks& tracks_;
  std::vector<Annotation> annotations_;
  bool has_correlation_ = false;  // Then it is the first of the annotations.
  protobuf::EventKey key_;
};

}  // namespace warpsight::perfetto
