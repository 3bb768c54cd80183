#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "analysis/names/communication.h"
#include "storage/model/run.h"

// Each rank's communication, sorted into the lists among which its partners can be found.
namespace warpsight {

// One rank's part in a collective, a send or a receive.
struct Call {
  EventId event = kNoEvent;
  Interval span;  // On the rank's own clock.
  Exchange exchange = Exchange::AllWait;
  std::int64_t sequence = 0;  // Kineto's Seq, in a channel that is numbered.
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

enum class Side : std::uint8_t { Gpu, Host };

// Every run must have a timeline and a rank.
std::vector<Channel> channels_of(const std::vector<RunPtr>& runs, Side side);

}  // namespace warpsight
