#include "analysis/path/parts.h"

#include <algorithm>
#include <numeric>

#include "analysis/names/activities.h"
#include "analysis/names/communication.h"
#include "base/statistics.h"
#include "storage/model/track_search.h"

namespace warpsight {
namespace {

struct PartWords {
  std::string_view key;
  std::string_view title;
  Bound bound;
  std::string_view as_limit;
};

constexpr std::array<PartWords, kPathPartCount> kPartWords = {{
    {"compute", "Compute", Bound::Compute, "GPU compute"},
    {"exposed_communication", "Communication", Bound::Communication, "communication"},
    {"exposed_copies", "Copies", Bound::Copies, "copies"},
    {"queued", "Gaps before launched work", Bound::Launching, "gaps between kernels"},
    {"unexplained_wait", "Waits with no known cause", Bound::Unknown,
     "waits after launches, whose cause the trace does not show"},
    {"launching", "Launching", Bound::Launching, "launching"},
    {"host", "Other host work", Bound::Host, "host work"},
    {"in_ops", "In ops", Bound::Compute, "ops on the CPU"},
    {"outside_ops", "Outside ops", Bound::Host, "host work outside ops"},
    {"communication", "Communication on the host", Bound::Communication, "communication"},
    {"data_loading", "Data loading", Bound::DataLoading, "data loading"},
    {"compilation", "Compiling and loading", Bound::SetUp, "compiling and loading code"},
    {"garbage_collection", "Garbage collection", Bound::Host, "garbage collection"},
    {"profiler_overhead", "The profiler", Bound::Unknown, "the profiler itself"},
    {"unknown", "Unknown", Bound::Unknown, "time that the trace does not account for"},
}};

BySymbol<PathPart> parts_by_name(const Timeline& timeline) {
  // A program with no ops has only its own ranges, and those are its work.
  const bool has_ops = std::ranges::count(timeline.symbols, Kind::Op, &Symbol::kind) > 0;
  return {timeline, [has_ops](std::string_view name, Kind kind) {
            if (kind == Kind::Kernel)
              return is_collective(name) ? PathPart::GpuCommunication : PathPart::Compute;
            if (is_gpu_work(kind)) return PathPart::Copies;
            if (is_host_collective(name, kind)) return PathPart::Communication;
            if (is_step_mark(name) || is_wait(name, kind)) return PathPart::OutsideOps;
            return kind == Kind::Op || kind == Kind::Api || !has_ops ? PathPart::InOps
                                                                     : PathPart::OutsideOps;
          }};
}

}  // namespace

std::vector<TimePart> parts_of(const PartTimes& times) {
  std::vector<TimePart> parts;
  for (std::size_t i = 0; i < kPathPartCount; ++i) {
    if (times[i] > 0) parts.push_back({kPartWords[i].key, kPartWords[i].title, times[i]});
  }
  std::ranges::stable_sort(parts, std::greater(), &TimePart::time);
  return parts;
}

Limit limit_of(const PartTimes& times) {
  const auto most = static_cast<std::size_t>(std::ranges::max_element(times) - times.begin());
  if (times[most] == 0) return {Bound::Unknown, "nothing that the trace shows"};
  return {kPartWords[most].bound, kPartWords[most].as_limit,
          share_of(times[most], std::reduce(times.begin(), times.end()))};
}

PartFinder::PartFinder(const DependencyGraph& graph) : graph_(graph), cursors_(graph.lanes.size()) {
  parts_.reserve(graph.runs.size());
  for (const GraphRun& run : graph.runs) parts_.push_back(parts_by_name(run.timeline()));
}

template <class Visit>
void PartFinder::visit_innermost(std::uint32_t lane, Interval span, const Visit& visit) {
  const Track& track = *graph_.lanes[lane].track;
  const Timeline& timeline = graph_.runs[graph_.lanes[lane].run].timeline();
  auto& [now, open, next] = cursors_[lane];
  if (now != span.begin) {
    now = span.begin;
    open = timeline.innermost_around(track, {now, now + 1});
    next = partition_point(track.events,
                           [&](EventId event) { return timeline.start(event) <= span.begin; });
  }
  while (now < span.end) {
    const Nanos opens = next < track.events.last ? timeline.start(id_at<EventId>(next)) : INT64_MAX;
    const Nanos closes = open == kNoEvent ? INT64_MAX : timeline.end(open);
    const Nanos until = std::min({span.end, opens, closes});
    if (until > now) visit(Interval{now, until}, open);
    now = std::max(now, until);
    if (opens <= now) {
      if (!timeline.has_flag(id_at<EventId>(next), kUntimed)) open = id_at<EventId>(next);
      ++next;
    } else if (closes <= now) {
      open = track.events.contains(timeline.parent(open)) ? timeline.parent(open) : kNoEvent;
    }
  }
}

void PartFinder::visit_thread(NodeId node, Interval span, const Visitor& visitor) {
  constexpr std::array kCovered = {PathPart::Profiler, PathPart::GarbageCollection,
                                   PathPart::DataLoading, PathPart::Compilation};
  const GraphLane& lane = graph_.lane_of(node);
  const GraphRun& run = graph_.runs[lane.run];
  const HostActivity& host = *run.analysed->host;
  const std::array<const IntervalSet*, 4> covers = {
      &host.profiler,
      &entry_for(host.collecting_garbage, run.timeline().thread(*lane.track).process),
      &entry_for(host.data_loading, lane.track->thread),
      run.focus.steps > 0 ? &host.compiling : &host.set_up};
  const PathPart beside_gpu = run.has_launches && graph_.nodes[node].own <= kLongestLaunching
                                  ? PathPart::Launching
                                  : PathPart::Host;
  const auto visit_piece = [&](std::size_t layer, Interval piece) {
    visit_innermost(graph_.nodes[node].lane, piece, [&](Interval part, EventId event) {
      const PathPart named = event == kNoEvent ? PathPart::OutsideOps : parts_[lane.run][event];
      visitor(layer < covers.size()                                  ? kCovered[layer]
              : run.has_gpu_work && named != PathPart::Communication ? beside_gpu
                                                                     : named,
              part, event);
    });
  };
  if (std::ranges::all_of(covers, [span](const IntervalSet* cover) {
        return cover->total() == 0 || cover->within(span) == 0;
      }))
    return visit_piece(covers.size(), span);
  visit_layers(covers, span, [&](std::size_t layer, IntervalSet::Piece piece) {
    visit_piece(layer, piece.span);
  });
}

void PartFinder::visit(NodeId node, Interval span, const Visitor& visitor) {
  const GraphNode& own = graph_.nodes[node];
  if (graph_.lanes[own.lane].is_thread()) return visit_thread(node, span, visitor);
  if (own.role == NodeRole::Workers && own.event == kNoEvent)
    return visitor(graph_.run_of(node).has_gpu_work ? PathPart::Host : PathPart::OutsideOps, span,
                   kNoEvent);
  visitor(own.role == NodeRole::Workers ? PathPart::DataLoading
          : own.role == NodeRole::Mark  ? PathPart::Unknown
                                        : parts_[graph_.lanes[own.lane].run][own.event],
          span, own.event);
}

PathPart PartFinder::of_lag(NodeId node, const Edge& edge) const {
  const GraphNode& own = graph_.nodes[node];
  const GraphRun& run = graph_.run_of(node);
  if (own.role != NodeRole::Start) return PathPart::Unknown;
  if (edge.kind == EdgeKind::Order && run.timeline().parent(own.event) == kNoEvent)
    return PathPart::Unknown;
  // The host stages a copy of pageable memory before it starts.
  if (edge.kind != EdgeKind::StreamWait &&
      is_pageable_copy(run.timeline().name(own.event), run.timeline().kind(own.event)))
    return PathPart::Copies;
  if (edge.lag >= kLongWait) return PathPart::LongWait;
  return edge.kind == EdgeKind::Launch ? PathPart::Launching : PathPart::Queued;
}

PartTimes parts_of(const Schedule& schedule, const Chain& chain) {
  PartFinder finder(schedule.graph());
  std::array<double, kPathPartCount> sums{};
  for (const PathLink& link : chain.links) {
    if (link.node == kNoNode || link.edge != nullptr) {
      const PathPart part =
          link.node == kNoNode ? PathPart::Unknown : finder.of_lag(link.node, *link.edge);
      sums[index_of(part)] += static_cast<double>(link.span.length());
      continue;
    }
    const double inside = share_of(link.span.length(), schedule.own(link.node));
    finder.visit(link.node, schedule.graph().own_span(link.node),
                 [&](PathPart part, Interval span, EventId) {
                   sums[index_of(part)] += inside * schedule.length_of(link.node, span);
                 });
  }
  PartTimes times{};
  std::ranges::transform(sums, times.begin(), saturated);
  return times;
}

}  // namespace warpsight
