#pragma once

#include <vector>

#include "analysis/path/replay.h"

namespace warpsight {

// A piece of the critical path: a node's own time, or the lag of the edge into it.
struct PathLink {
  Interval span;               // On the schedule's clock, and within the windows.
  NodeId node = kNoNode;       // None where the chain leads to before a rank's recording began.
  const Edge* edge = nullptr;  // Set for a lag.
};

// What set the time of the focus. The links fill its windows.
struct Chain {
  std::vector<Interval> windows;
  std::vector<PathLink> links;  // In time order.
  // The edges other than a lane's order that it takes in the windows, each with its node.
  std::vector<std::pair<NodeId, const Edge*>> crossings;
  NodeId end = kNoNode;
};

Chain chain_of(const Schedule& schedule);

// By node, how much later it could come without delaying the end of the recorded chain.
Column<NodeId, Nanos> slack_of(const DependencyGraph& graph, const Chain& chain);

}  // namespace warpsight
