#pragma once

#include <array>
#include <functional>
#include <vector>

#include "analysis/gpu/accounts.h"
#include "analysis/gpu/bound.h"
#include "analysis/index/walks.h"
#include "analysis/path/chain.h"

// What kind of time each piece of a path is.
namespace warpsight {

enum class PathPart : std::uint8_t {
  Compute,
  GpuCommunication,
  Copies,
  Queued,
  LongWait,
  Launching,
  Host,
  InOps,  // These three are of a run with no GPU work.
  OutsideOps,
  Communication,
  DataLoading,
  Compilation,
  GarbageCollection,
  Profiler,
  Unknown,
};
inline constexpr std::size_t kPathPartCount = 15;
using PartTimes = std::array<Nanos, kPathPartCount>;

// Python takes tens of microseconds from one launch to the next. Beyond this it does other work.
inline constexpr Nanos kLongestLaunching = 1'000'000;

// Those that have any time, largest first.
std::vector<TimePart> parts_of(const PartTimes& times);

struct Limit {
  Bound bound = Bound::Unknown;
  std::string_view words;  // "data loading"
  double share = 0;
};
Limit limit_of(const PartTimes& times);

// Divides the own time of nodes. It is quickest when asked in the order of time.
class PartFinder {
 public:
  // A stretch on its run's clock, with the innermost event of it or kNoEvent.
  using Visitor = std::function<void(PathPart, Interval, EventId)>;

  explicit PartFinder(const DependencyGraph& graph);

  // `span` is within the node's own.
  void visit(NodeId node, Interval span, const Visitor& visitor);
  PathPart of_lag(NodeId node, const Edge& edge) const;

 private:
  struct Cursor {
    Nanos now = INT64_MIN;
    EventId open = kNoEvent;
    std::size_t next = 0;
  };

  void visit_thread(NodeId node, Interval span, const Visitor& visitor);
  template <class Visit>
  void visit_innermost(std::uint32_t lane, Interval span, const Visit& visit);

  const DependencyGraph& graph_;
  std::vector<BySymbol<PathPart>> parts_;  // By run.
  std::vector<Cursor> cursors_;            // By lane.
};

// Of any schedule's chain, in all its windows.
PartTimes parts_of(const Schedule& schedule, const Chain& chain);

}  // namespace warpsight
