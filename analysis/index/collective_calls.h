#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "analysis/names/communication.h"
#include "storage/model/run.h"

namespace warpsight {

// One rank's communication: all that is needed to match it with that of other ranks.
struct CollectiveCalls {
  // What calls of one sort share.
  struct Operation {
    std::string name;   // Of the event.
    std::string group;  // Empty if the trace names none.
    std::string kind;   // Such as "allreduce". Empty for a send or a receive.
    std::optional<std::int64_t> peer;
    Exchange exchange = Exchange::AllWait;
    bool is_numbered = false;

    auto operator<=>(const Operation&) const = default;
  };
  // Times are on the rank's own clock.
  struct Call {
    Interval span;
    Nanos issued = 0;
    std::int64_t sequence = 0;  // Kineto's Seq, if the operation is numbered.
    std::uint32_t operation = 0;
    EventId event = kNoEvent;  // A digest has none.
  };

  std::vector<Operation> operations;
  std::vector<Call> calls;  // By start.
};

// The communication kernels, or the calls of gloo and MPI.
enum class Side : std::uint8_t { Gpu, Host };

CollectiveCalls collective_calls(const Timeline& timeline, Side side);

// When the host issued a kernel or a call.
Nanos issue_time(const Timeline& timeline, EventId event);

}  // namespace warpsight
