#pragma once

#include <string_view>

#include "storage/model/kind.h"

// Which names stand for communication between processes. docs/reference/classes.md lists them.
namespace warpsight {

// Whether a kernel is communication, by the user's rules or else by ours. It needs the full name,
// since a namespace may be all that tells.
bool is_collective(std::string_view kernel_name);

// Whether a host event does communication or waits for it, as those of gloo and MPI do. NCCL's
// ranges and the ops of c10d only enqueue it.
bool is_host_collective(std::string_view name, Kind kind);

// Who takes part in a piece of communication, and whether they leave it together.
enum class Exchange : std::uint8_t {
  AllWait,  // No member can end before every member has entered: an all-reduce, a barrier.
  Rooted,   // Some members may leave early: a broadcast, a reduce, a gather, a scatter.
  Send,
  Receive,
  Unknown,  // Its name does not say with whom: SendRecv, MPI_Wait, a call that only starts it.
};

// The exchange of a collective's kernel or host event, or of the "Collective name" that Kineto
// gives it.
Exchange exchange_of(std::string_view name);

}  // namespace warpsight
