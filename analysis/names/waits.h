#pragma once

#include <string_view>

#include "storage/model/kind.h"

namespace warpsight {

// Whether a thread sleeps through events of this name: a system call that blocks, or a collective
// on a worker thread of gloo or MPI. Any number of threads can do that at once and at no cost, so
// their time is no part of a run's Self CPU time.
bool is_wait(std::string_view name, Kind kind);

}  // namespace warpsight
