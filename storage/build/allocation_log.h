#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <unordered_map>
#include <vector>

#include "storage/model/allocation.h"
#include "storage/model/diagnostics.h"

namespace warpsight {

// Turns what one allocator did on one device into Allocations, for every source alike. It holds
// only what is alive. Calls come in the order of time. Those with the same time are moved a
// nanosecond apart, since their order decides the peak.
class AllocationLog {
 public:
  struct Request {
    Nanos time = 0;
    ThreadId thread{};
    std::uint64_t address = 0;  // With none, a release is matched by its size.
    std::int64_t bytes = 0;
    CallSiteId call_site = kNoCallSite;
  };
  // What the allocator says that it holds after a call.
  struct Totals {
    std::optional<std::int64_t> allocated;
    std::optional<std::int64_t> reserved;
  };
  // Gets each allocation once it is complete, so in no order.
  using Sink = std::function<void(const Allocation&)>;

  // `thread` is any of the allocator's process.
  AllocationLog(std::int32_t device, ThreadId thread, Sink sink)
      : device_(device), thread_(thread), sink_(std::move(sink)) {}

  // What the totals hold beyond the known blocks becomes blocks with no address.
  void allocate(const Request& request, const Totals& totals = {});
  // A block that is not known was allocated before the log began.
  void release(const Request& request, const Totals& totals = {});
  void fail(const Request& request, std::optional<std::int64_t> device_free,
            const Totals& totals = {});
  // Ranges of addresses that the allocator gets from the driver and gives back, whole or in part.
  void reserve(const Request& request);
  void unreserve(const Request& request);

  // For what is there at the end. What the log has not seen is from before it. The first says
  // whether that is so.
  bool has_block_left(const Request& block);
  void has_segment_left(std::uint64_t address, std::int64_t bytes);

  void finish(Diagnostics& diagnostics);

 private:
  // Memory that is known only from a total. The latest part is released first.
  struct Unseen {
    std::vector<Allocation> parts;
    std::int64_t bytes = 0;
  };

  bool begin(const Request& request);
  Allocation made(const Request& request, AllocationType type) const;
  void end(Allocation allocation);
  void settle(const Totals& totals);
  void resize(Unseen& unseen, std::int64_t bytes, AllocationType type);
  void take_from_earlier(std::int64_t bytes);
  void carve(std::uint64_t address, std::int64_t bytes, MaybeNanos freed);

  std::int32_t device_;
  ThreadId thread_;
  Sink sink_;
  MaybeNanos now_;
  bool has_settled_ = false;
  std::int64_t known_bytes_ = 0;
  std::unordered_map<std::uint64_t, Allocation> blocks_;
  std::unordered_map<std::int64_t, std::vector<Allocation>> blocks_by_size_;
  std::map<std::uint64_t, Allocation> segments_;
  Unseen unseen_blocks_;
  Unseen unseen_segments_;
  std::int64_t impossible_ = 0;
  std::int64_t never_freed_ = 0;
  std::int64_t made_unseen_ = 0;
  std::int64_t failures_ = 0;
};

}  // namespace warpsight
