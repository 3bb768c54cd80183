#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/index/call_paths.h"
#include "analysis/path/changes.h"
#include "analysis/path/replay.h"

// Finds in a graph what the target of a change stands for.
namespace warpsight {

// A module's path with * for each index, so that repeated blocks have the same.
std::string folded_path(const ModuleTree& tree, ModuleId module);

// The short names of a run's op table, which tell its kernels apart. Paths show them, and targets
// match them.
class ShownNames {
 public:
  explicit ShownNames(const GraphRun& run);

  std::string of(std::string_view name, Kind kind) const;
  bool has(std::string_view shown) const;

 private:
  std::map<std::pair<std::string_view, Kind>, std::string_view> names_;
};

// The part of a graph that a target stands for.
struct Selected {
  explicit Selected(const DependencyGraph& graph)
      : spans(graph.lanes.size()), calls(graph.lanes.size()), possible(graph.lanes.size()) {}

  // By lane, and joined. The GPU work that is launched in `spans` goes with them. That of `calls`
  // only goes if they are removed.
  std::vector<std::vector<Interval>> spans;
  std::vector<std::vector<Interval>> calls;
  std::vector<std::vector<Interval>> possible;     // Further spans that its samples leave open.
  std::int64_t samples = 0;                        // Of it, in the time that is measured.
  std::vector<NodeId> work;                        // In order.
  std::vector<std::pair<NodeId, double>> workers;  // With the share of their time.
  std::vector<std::string> names;                  // That matched, the most time first.
};

// Throws Error if the target is not valid, or matches nothing in the time that is measured.
Selected select(const DependencyGraph& graph, const std::string& target);

// With all that is possible.
Selected at_its_widest(const DependencyGraph& graph, Selected selected);

// Makes it take `factor` times as long.
void apply(const DependencyGraph& graph, const Selected& selected, double factor, Edit& edit);

}  // namespace warpsight
