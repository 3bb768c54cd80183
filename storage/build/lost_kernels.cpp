#include "storage/build/lost_kernels.h"

#include <algorithm>

#include "base/text.h"
#include "storage/build/any_timeline.h"

namespace warpsight {
namespace {

// Copies and memsets of no bytes rightly leave no GPU work, so they are not among these.
enum class Launch : std::uint8_t { None, Kernel, Graph };

template <class AnyTimeline>
std::vector<Launch> launches_by_symbol(const AnyTimeline& timeline) {
  std::vector<Launch> launches;
  launches.reserve(timeline.symbols.size());
  for (const Symbol& symbol : timeline.symbols) {
    const std::string_view name = symbol.kind == Kind::Api ? timeline.strings[symbol.name] : "";
    const bool of_kernel =
        contains(name, "LaunchKernel") || contains(name, "LaunchCooperativeKernel");
    launches.push_back(of_kernel                       ? Launch::Kernel
                       : contains(name, "GraphLaunch") ? Launch::Graph
                                                       : Launch::None);
  }
  return launches;
}

// Launches made while a stream is captured into a graph do not run then.
template <class AnyTimeline>
std::vector<Interval> graph_captures(const AnyTimeline& timeline) {
  enum class Edge { None, Begin, End };
  std::vector<Edge> edges;
  for (const Symbol& symbol : timeline.symbols) {
    const std::string_view name = symbol.kind == Kind::Api ? timeline.strings[symbol.name] : "";
    edges.push_back(contains(name, "StreamBeginCapture") ? Edge::Begin
                    : contains(name, "StreamEndCapture") ? Edge::End
                                                         : Edge::None);
  }
  std::vector<Interval> captures;
  if (std::ranges::count(edges, Edge::Begin) == 0) return captures;
  for (const EventId event : timeline.all_events()) {
    const Edge edge = edges[index_of(timeline.events.symbol[event])];
    if (edge == Edge::Begin) captures.push_back(timeline.interval(event));
    if (edge == Edge::End && !captures.empty()) captures.back().end = timeline.end(event);
  }
  std::ranges::sort(captures);
  return captures;
}

bool is_inside(const std::vector<Interval>& sorted, Nanos time) {
  const auto after = std::ranges::upper_bound(sorted, time, {}, &Interval::begin);
  return after != sorted.begin() && (after - 1)->contains(time);
}

// The median over the graph launches that have kernels, or 1 if none has.
template <class AnyTimeline>
std::int64_t usual_kernels_of_a_graph(const AnyTimeline& timeline,
                                      const std::vector<Launch>& launches) {
  auto calls = new_column<std::size_t, EventId>(timeline);  // One for each kernel.
  for (const Track& track : timeline.tracks) {
    if (track.role != TrackRole::Stream) continue;
    for (const EventId work : track.events) {
      const EventId call = timeline.parent(work);
      if (call != kNoEvent && timeline.kind(work) == Kind::Kernel &&
          launches[index_of(timeline.events.symbol[call])] == Launch::Graph)
        calls.push_back(call);
    }
  }
  if (calls.empty()) return 1;
  sort_list(calls, std::less<>());
  auto counts = new_column<std::size_t, std::int64_t>(timeline);
  EventId previous = kNoEvent;
  for (const EventId call : calls) {
    if (std::exchange(previous, call) != call) counts.push_back(0);
    counts[counts.size() - 1] = counts[counts.size() - 1] + 1;
  }
  sort_list(counts, std::less<>());
  return counts[counts.size() / 2];
}

}  // namespace

template <class AnyTimeline, class Correlations, class Bits>
void report_lost_kernels(const AnyTimeline& timeline, const Correlations& calls,
                         const Bits& has_work, Diagnostics& diagnostics) {
  const std::vector<Launch> launches = launches_by_symbol(timeline);
  const auto launch_of = [&](EventId call) {
    return call == kNoEvent ? Launch::None : launches[index_of(timeline.events.symbol[call])];
  };
  const std::vector<Interval> captures = graph_captures(timeline);
  std::int64_t graph_kernels = 0;
  for (const Correlation& call : calls) {
    if (has_work[index_of(call.event)] || launch_of(call.event) == Launch::None) continue;
    // A runtime call and the driver call inside it are one launch.
    if (launch_of(timeline.parent(call.event)) != Launch::None) continue;
    if (is_inside(captures, timeline.start(call.event))) continue;
    if (launch_of(call.event) == Launch::Kernel) {
      diagnostics.add(DiagnosticCode::LaunchWithoutKernel,
                      "Launches have no kernel in the trace, so GPU time is missing",
                      timeline.name(call.event));
      continue;
    }
    if (graph_kernels == 0) graph_kernels = usual_kernels_of_a_graph(timeline, launches);
    diagnostics.add(DiagnosticCode::LaunchWithoutKernel,
                    "Kernels of graph launches are not in the trace, so GPU time is missing; "
                    "their number is an estimate",
                    timeline.name(call.event), graph_kernels);
  }
}

Diagnostics diagnostics_of_part(const Run& whole, const std::function<bool(EventId)>& is_kept) {
  const Timeline& timeline = *whole.timeline;
  Diagnostics part;
  for (const Diagnostic& each : whole.diagnostics.all()) {
    if (each.code == DiagnosticCode::LaunchWithoutKernel) continue;
    if (each.code != DiagnosticCode::KernelWithoutLaunch) {
      part.add(each);
      continue;
    }
    for (const EventId event : timeline.all_events()) {
      if (is_gpu_work(timeline.kind(event)) && timeline.parent(event) == kNoEvent && is_kept(event))
        part.add(each.code, each.message, timeline.name(event));
    }
  }
  if (whole.diagnostics.count(DiagnosticCode::LaunchWithoutKernel) == 0) return part;
  std::vector<bool> has_work(timeline.size());
  Column<std::size_t, Correlation> calls;
  for (const EventId event : timeline.all_events()) {
    if (timeline.kind(event) == Kind::Api && is_kept(event)) calls.push_back({.event = event});
    if (!is_gpu_work(timeline.kind(event))) continue;
    for (EventId above = timeline.parent(event); above != kNoEvent && !has_work[index_of(above)];
         above = timeline.parent(above))
      has_work[index_of(above)] = true;
  }
  report_lost_kernels(timeline, calls, has_work, part);
  return part;
}

template void report_lost_kernels(const Timeline&, const Column<std::size_t, Correlation>&,
                                  const std::vector<bool>&, Diagnostics&);
template void report_lost_kernels(const SpilledTimeline&, const SpilledList<Correlation>&,
                                  const SpilledList<bool>&, Diagnostics&);

}  // namespace warpsight
