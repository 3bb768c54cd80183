#pragma once

#include <map>
#include <string>
#include <vector>

#include "storage/import/perfetto/sequence.h"
#include "storage/import/protobuf/event_key.h"

namespace warpsight::perfetto {

// Reads render stages, which are how PyTorch writes its kernels and copies, and a GPU's counters.
class GpuEventReader {
 public:
  explicit GpuEventReader(GpuBuilder<RunBuilder>& gpu) : gpu_(gpu) {}

  void read_stage(std::string_view message, Sequence& sequence, MaybeNanos time);
  void read_counters(std::string_view message, MaybeNanos time);

 private:
  struct Extra {
    std::string_view name;
    std::string_view value;
    MaybeInteger id;  // Set if the value differs from event to event.
  };

  EventForm form_of(std::string_view message, const Sequence& sequence);

  GpuBuilder<RunBuilder>& gpu_;
  std::vector<Extra> extras_;
  protobuf::EventKey key_;
  std::map<std::uint64_t, std::string> counter_names_;
};

}  // namespace warpsight::perfetto
