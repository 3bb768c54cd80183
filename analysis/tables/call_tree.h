#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/tables/row_names.h"
#include "base/name_filter.h"

namespace warpsight {

struct CallTreeSpec {
  bool bottom_up = false;
  bool by_gpu = false;      // Orders by GPU time, and leaves out the calls that have none.
  bool with_python = true;  // Python slices, or else the stacks that were recorded with the ops.
  std::optional<TimeWindow> window;
  NameFilter focus;  // Only the paths through a name that it accepts count.
  // Sums the samples of Python stacks in place of events, each with the ops that ran as it was
  // taken.
  bool by_samples = false;
};

std::string_view measure_name(const CallTreeSpec& spec);  // "GPU time"

// Whether it has a timeline, or is a table whose rows are the nodes of a tree.
bool has_call_tree(const Run& run);

// Calls summed by the path that leads to them, over all threads. GPU work hangs under its launch.
// Bottom-up, the roots are names with their self times, and a child is the part of its parent's
// time that was spent when called from there.
class CallTree {
 public:
  using Index = std::uint32_t;
  static constexpr Index kRoot = 0;  // It has no name, and holds the totals.

  struct Times {
    Nanos cpu = 0;
    Nanos gpu = 0;
    Nanos waiting = 0;  // The part of `cpu` in which samples found the thread asleep or blocked.
  };
  struct Node {
    NameId name = kNoName;
    Index parent = kRoot;
    // Children are consecutive, the largest first, and come after their parent.
    Index first_child = 0;
    Index child_count = 0;
    std::int64_t calls = 0;  // 0 for a recorded frame, whose calls nobody counted.
    Times self;              // What no child holds.
    Times total;
  };

  // `run` must have a call tree.
  CallTree(RunPtr run, const CallTreeSpec& spec, const std::stop_token& stop = {});

  const CallTreeSpec& spec() const { return spec_; }
  std::size_t size() const { return nodes_.size(); }
  const Node& operator[](Index node) const { return nodes_[node]; }
  const RowNames& names() const { return names_; }
  bool is_recorded_frame(NameId name) const {
    return name != kNoName && index_of(name) >= first_frame_;
  }
  // The total that the tree is ordered by.
  Nanos weight(Index node) const { return weight_of(nodes_[node]); }

  // The events whose time a node holds, in time order: bottom-up, those of its root. A recorded
  // frame has no event, and gives those that it called.
  std::vector<EventId> events_of(Index node) const;

 private:
  class Paths;

  Nanos weight_of(const Node& node) const { return spec_.by_gpu ? node.total.gpu : node.total.cpu; }
  void add_events(Paths& paths, const std::stop_token& stop);
  void add_rows(Paths& paths);
  void add_samples(Paths& paths, const std::stop_token& stop);
  // `root_of` gives the path under which an outermost call hangs.
  void add_thread(Paths& paths, const Track* host, const Track* frames,
                  const std::function<Index(EventId)>& root_of, const std::stop_token& stop);
  Index add_frames(Paths& paths, Index parent, CallSiteId from, CallSiteId to) const;
  void add_leaves(Paths& paths, const Track& track);
  void count(Paths& paths, EventId event, Index parent);
  void keep_focus();
  std::vector<Node> inverted(const std::stop_token& stop) const;
  void arrange(std::vector<Node> nodes);

  RunPtr run_;
  const Timeline& timeline_;  // Empty for a table.
  CallTreeSpec spec_;
  std::deque<std::string> thread_names_;  // For `names_`.
  RowNames names_;
  std::size_t first_frame_;  // The names of the timeline's frames follow those of its events.
  std::vector<Node> paths_;  // Top-down, in order of first appearance.
  Column<EventId, Index> path_of_;  // kRoot for an event that is not in the tree.
  std::vector<Node> nodes_;
};

}  // namespace warpsight
