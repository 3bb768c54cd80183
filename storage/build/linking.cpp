#include "storage/build/linking.h"

#include <algorithm>
#include <map>

#include "base/text.h"
#include "storage/build/any_timeline.h"
#include "storage/build/lost_kernels.h"

namespace warpsight {
namespace {

using Places = IdRange<std::size_t>;  // In a list of correlations.

auto key_of(const Correlation& correlation) {
  return std::uint64_t{correlation.scope} << 32 | correlation.id;
}

// A script that merges ranks puts a label before each pid, or before each process's name:
// "[TP01] 4711", "rank1_4711".
std::string_view label_of(const Process& process) {
  for (const std::string_view text :
       {std::string_view(process.key), std::string_view(process.name)}) {
    if (text.starts_with('[') && contains(text, "]")) return text.substr(0, text.find(']') + 1);
  }
  return std::string_view(process.key).substr(0, process.key.find_last_not_of("0123456789") + 1);
}

// Merged ranks count correlation ids apart, so each label that a host process shares with a GPU
// becomes a scope.
template <class AnyTimeline, class Correlations>
void scope_by_label(const AnyTimeline& timeline, Correlations& correlations) {
  struct Label {
    bool on_host = false;
    bool on_gpu = false;
    std::uint32_t scope = 0;
  };
  std::map<std::string_view, Label> labels;
  std::vector<const Label*> label_of_track;
  for (const Track& track : timeline.tracks) {
    Label& label = labels[label_of(timeline.process(track))];
    label.on_host |= track.role == TrackRole::Host;
    label.on_gpu |= track.role == TrackRole::Stream;
    label_of_track.push_back(&label);
  }
  std::uint32_t shared = 0;
  for (auto& [text, label] : labels) {
    if (label.on_host && label.on_gpu) label.scope = ++shared;
  }
  if (shared < 2) return;
  for (std::size_t i = 0; i < correlations.size(); ++i) {
    Correlation correlation = correlations[i];
    if (correlation.scope != 0) continue;
    correlation.scope = label_of_track[index_of(timeline.track_of(correlation.event))]->scope;
    correlations[i] = correlation;
  }
}

// Of the calls that share an id, the last to start before the work does.
template <class AnyTimeline, class Correlations>
EventId likeliest_call(const AnyTimeline& timeline, const Correlations& calls, Places candidates,
                       EventId work) {
  if (candidates.size() == 1) return calls[candidates.first].event;
  const std::size_t after = partition_point(candidates, [&](std::size_t call) {
    return timeline.start(calls[call].event) <= timeline.start(work);
  });
  return calls[after == candidates.first ? after : after - 1].event;
}

template <class AnyTimeline, class Correlations>
bool in_one_process(const AnyTimeline& timeline, const Correlations& calls, Places candidates) {
  const auto process_of = [&](std::size_t call) {
    return timeline.thread(timeline.track(timeline.track_of(calls[call].event))).process;
  };
  for (const std::size_t call : candidates) {
    if (process_of(call) != process_of(candidates.first)) return false;
  }
  return true;
}

// Both lists are sorted by key. Returns which host events have work.
template <class AnyTimeline, class Correlations>
auto join_by_key(AnyTimeline& timeline, const Correlations& calls, const Correlations& works,
                 std::size_t host_end, Diagnostics& diagnostics) {
  auto has_work = new_bits(timeline, host_end);
  std::size_t call = 0;
  for (std::size_t work = 0; work != works.size();) {
    const auto key = key_of(works[work]);
    while (call != calls.size() && key_of(calls[call]) < key) ++call;
    const std::size_t first_call = call;
    while (call != calls.size() && key_of(calls[call]) == key) ++call;
    const Places candidates{first_call, call};
    const bool ambiguous = candidates.size() > 1 && !in_one_process(timeline, calls, candidates);
    bool is_work = false;  // A sync marker alone is none.
    for (; work != works.size() && key_of(works[work]) == key; ++work) {
      const EventId event = works[work].event;
      is_work = is_work || is_gpu_work(timeline.kind(event));
      if (candidates.size() > 0) {
        timeline.events.parent[event] = likeliest_call(timeline, calls, candidates, event);
      } else if (!calls.empty() && is_gpu_work(timeline.kind(event))) {
        diagnostics.add(DiagnosticCode::KernelWithoutLaunch,
                        "GPU work has no launch in the trace, so it belongs to no op",
                        timeline.name(event));
      }
      if (ambiguous) {
        diagnostics.add(
            DiagnosticCode::AmbiguousLaunch,
            "Launches of several processes share an id; GPU work went to the latest before it",
            timeline.name(event));
      }
    }
    if (!is_work) continue;
    for (const std::size_t candidate : candidates) {
      has_work[index_of(calls[candidate].event)] = true;
      const EventId outer = timeline.parent(calls[candidate].event);
      if (outer != kNoEvent) has_work[index_of(outer)] = true;
    }
  }
  return has_work;
}

using ThreadTracks = std::vector<const Track*>;

// Of a time on the source's clock, which must be possible.
Nanos from_origin(const TimelineLists& timeline, Nanos time) {
  return time - (timeline.origin - timeline.clock_base);
}

template <class AnyTimeline>
EventId find_end(const AnyTimeline& timeline, const ThreadTracks& tracks,
                 const DependencyRecord::End& end) {
  // Real events that start together are a few nested calls. The bound keeps the search short.
  constexpr std::size_t kMostTogether = 256;
  if (!is_time(end.start)) return kNoEvent;
  const Nanos start = from_origin(timeline, end.start);
  EventId found = kNoEvent;
  for (const Track* track : tracks) {
    const std::size_t first = index_of(find_first_from(timeline, *track, start));
    for (std::size_t i = first; i < std::min(first + kMostTogether, track->events.last); ++i) {
      const auto event = id_at<EventId>(i);
      if (timeline.start(event) != start) break;
      if (timeline.symbol(event).name != timeline.symbols[index_of(end.symbol)].name) continue;
      if (timeline.duration(event) == end.duration) return event;
      if (found == kNoEvent) found = event;
    }
  }
  return found;
}

template <class AnyTimeline, class Flows>
void link_flows(AnyTimeline& timeline, const std::vector<ThreadTracks>& tracks_of,
                const Flows& flows) {
  const auto event_at = [&](const FlowRecord::End& end, bool next) {
    if (!is_time(end.time)) return kNoEvent;
    const Nanos time = from_origin(timeline, end.time);
    for (const Track* track : tracks_of[index_of(end.thread)]) {
      const EventId following = find_first_from(timeline, *track, time);
      // Writers aim at an event by giving its start, which its first child may share.
      if (following != kNoEvent && (next || timeline.start(following) == time)) return following;
      const EventId around = find_innermost_around(timeline, *track, {time, time});
      if (around != kNoEvent) return around;
    }
    return kNoEvent;
  };
  for (const FlowRecord& flow : flows) {
    const EventId from = event_at(flow.from, false);
    const EventId to = event_at(flow.to, flow.to_next_event);
    if (from != kNoEvent && to != kNoEvent) {
      timeline.flows.push_back({from, to, timeline.symbols[index_of(flow.symbol)].name});
    }
  }
}

template <class AnyTimeline, class Dependencies>
void link_dependencies(AnyTimeline& timeline, const std::vector<ThreadTracks>& tracks_of,
                       const Dependencies& dependencies, bool is_whole, Diagnostics& diagnostics) {
  for (const DependencyRecord& record : dependencies) {
    const EventId from = find_end(timeline, tracks_of[index_of(record.from.thread)], record.from);
    const EventId to = find_end(timeline, tracks_of[index_of(record.to.thread)], record.to);
    if (from != kNoEvent && to != kNoEvent) {
      timeline.dependencies.push_back({from, to, record.kind, record.is_inferred});
    } else if (is_whole) {
      diagnostics.add(DiagnosticCode::Dropped, "Dependencies name events that the trace lacks");
    }
  }
}

template <class AnyTimeline>
std::vector<ThreadTracks> tracks_by_thread(const AnyTimeline& timeline) {
  std::vector<ThreadTracks> tracks_of(timeline.threads.size());
  for (const Track& track : timeline.tracks) tracks_of[index_of(track.thread)].push_back(&track);
  return tracks_of;
}

template <class AnyTimeline>
void find_ops_of_allocations(AnyTimeline& timeline, const std::vector<ThreadTracks>& tracks_of) {
  update_list(timeline.allocations, [&](Allocation& allocation) {
    const ThreadTracks& tracks = tracks_of[index_of(allocation.thread)];
    EventId op = kNoEvent;
    if (allocation.allocated && !tracks.empty() && tracks[0]->role == TrackRole::Host)
      op = find_innermost_around(timeline, *tracks[0],
                                 {*allocation.allocated, *allocation.allocated + 1});
    while (op != kNoEvent && !owns_work(timeline.kind(op))) op = timeline.parent(op);
    allocation.op = op;
    return true;
  });
}

}  // namespace

template <class AnyTimeline, class Correlations>
void link_launches(AnyTimeline& timeline, Correlations correlations, Diagnostics& diagnostics) {
  scope_by_label(timeline, correlations);
  // The calls stay where they are, which saves memory at its peak.
  Correlations calls = std::move(correlations);
  std::size_t call_count = 0;
  Correlations works = new_column<std::size_t, Correlation>(timeline);
  std::size_t host_end = 0;
  for (const Track& track : timeline.tracks) {
    if (track.role == TrackRole::Host) host_end = track.events.last;
  }
  for (const Correlation correlation : calls) {
    const Kind kind = timeline.kind(correlation.event);
    const bool on_host = index_of(correlation.event) < host_end;
    if (kind == Kind::Api && on_host) calls[call_count++] = correlation;
    if ((is_gpu_work(kind) || kind == Kind::Sync) && !on_host) works.push_back(correlation);
  }
  calls.shorten_to(call_count);
  share_work(timeline, 2, [&](std::size_t which) {
    Correlations& list = which == 0 ? calls : works;
    sort_list(list, [&](const Correlation& a, const Correlation& b) {
      return key_of(a) != key_of(b) ? key_of(a) < key_of(b)
                                    : timeline.start(a.event) < timeline.start(b.event);
    });
  });

  const auto has_work = join_by_key(timeline, calls, works, host_end, diagnostics);
  report_lost_kernels(timeline, calls, has_work, diagnostics);
}

template <class AnyTimeline, class Flows, class Dependencies>
void link_lists(AnyTimeline& timeline, const Flows& flows, const Dependencies& dependencies,
                bool is_whole, Diagnostics& diagnostics) {
  const std::vector<ThreadTracks> tracks_of = tracks_by_thread(timeline);
  link_flows(timeline, tracks_of, flows);
  link_dependencies(timeline, tracks_of, dependencies, is_whole, diagnostics);
  find_ops_of_allocations(timeline, tracks_of);
}

void link_allocations(Timeline& timeline) {
  find_ops_of_allocations(timeline, tracks_by_thread(timeline));
}

template void link_launches(Timeline&, Column<std::size_t, Correlation>, Diagnostics&);
template void link_launches(SpilledTimeline&, SpilledList<Correlation>, Diagnostics&);
template void link_lists(Timeline&, const std::vector<FlowRecord>&,
                         const std::vector<DependencyRecord>&, bool, Diagnostics&);
template void link_lists(SpilledTimeline&, const SpilledList<FlowRecord>&,
                         const SpilledList<DependencyRecord>&, bool, Diagnostics&);

}  // namespace warpsight
