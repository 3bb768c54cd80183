#pragma once

#include <vector>

#include "analysis/dependencies/graph.h"
#include "analysis/path/pace.h"

namespace warpsight {

// A change to a program, as what it does to the graph.
struct Edit {
  explicit Edit(const DependencyGraph& graph)
      : paces(graph.lanes.size()), removed(graph.lanes.size()), factors(graph.nodes.size(), 1) {}

  std::vector<Pace> paces;                     // By lane, for the own time of threads.
  std::vector<std::vector<Interval>> removed;  // By lane. Calls in these wait for nothing.
  Column<NodeId, float> factors;               // For the own time of any node.
  Nanos longest_gap = kMaxTime;                // Before GPU work that is free to start.
  std::vector<bool>
      prompt;  // Empty, or by node: work that starts after no more than the usual gap.
  // Each wait whose cause was inferred keeps its length, whatever happens to that cause.
  bool doubts_inferred = false;

  void scale(NodeId node, double factor) { factors[node] *= static_cast<float>(factor); }
  // Removes that time if `factor` is 0.
  void scale_thread(std::size_t lane, const std::vector<Interval>& spans, double factor);
};

// When each node comes: as recorded, or after an edit. Both arguments must outlive it.
class Schedule {
 public:
  explicit Schedule(const DependencyGraph& graph) : graph_(graph) {}
  // Replays the graph, in linear time.
  Schedule(const DependencyGraph& graph, const Edit& edit);

  const DependencyGraph& graph() const { return graph_; }
  Nanos time(NodeId node) const {
    return edit_ == nullptr ? graph_.nodes[node].time : times_[node];
  }
  Nanos own(NodeId node) const;
  // What a part of a node's own span takes.
  double length_of(NodeId node, Interval part) const;
  // The edge that lets the node go last, or null.
  const Edge* deciding_edge(NodeId node) const;

  // The time of each step that counts, with the pause after it if the focus has those.
  std::vector<Nanos> step_times() const;
  // The time of the focus in the long run.
  Nanos total() const;

 private:
  // When an edge lets its node go, or the earliest of all times if the edit has cut it.
  Nanos allows(NodeId node, const Edge& edge) const;
  bool is_in_removed_call(NodeId node) const;
  Nanos time_on_host(std::size_t skipped) const;

  const DependencyGraph& graph_;
  const Edit* edit_ = nullptr;
  Column<NodeId, Nanos> times_;
};

}  // namespace warpsight
