#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "analysis/index/collective_calls.h"

// Each rank's communication, sorted into the lists among which its partners can be found.
namespace warpsight {

// One rank's part in a collective, a send or a receive.
struct Call {
  Interval span;  // On the rank's own clock.
  const CollectiveCalls::Call* recorded = nullptr;
  const CollectiveCalls::Operation* operation = nullptr;
};

// The calls of one operation in one process group, or the sends from one rank to another. Only
// within a channel is the order the same on every rank.
struct Channel {
  struct Member {
    std::size_t run = 0;
    std::vector<Call> calls;  // By start.
  };

  std::vector<Member> members;  // By run.
  Exchange exchange = Exchange::AllWait;
  bool is_numbered = false;
  // Every member takes part in every call. If not, the trace does not say who does.
  bool is_closed = false;
  bool is_point_to_point = false;
};

struct RankCalls {
  std::int64_t rank = 0;
  std::shared_ptr<const CollectiveCalls> calls;
};

// The channels point into `ranks`, which are by run.
std::vector<Channel> channels_of(const std::vector<RankCalls>& ranks);

}  // namespace warpsight
