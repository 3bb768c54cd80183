#pragma once

#include <optional>

#include "storage/model/timeline.h"

namespace warpsight {

// The arrow from a forward op to its backward op, found from either by their "Sequence number".
// Many traces have the numbers and no arrows. The search covers a bounded number of events, since
// the two are in one step.
std::optional<Flow> autograd_link(const Timeline& timeline, EventId op);

}  // namespace warpsight
