#include "storage/model/linking.h"

#include <algorithm>
#include <map>
#include <span>

#include "storage/model/lost_kernels.h"
#include "storage/model/merge_runs.h"
#include "storage/model/parallel.h"
#include "storage/model/text.h"

namespace warpsight {
namespace {

using Correlations = Column<std::size_t, Correlation>;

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
void scope_by_label(const Timeline& timeline, Correlations& correlations) {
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
  for (Correlation& correlation : correlations) {
    if (correlation.scope == 0)
      correlation.scope = label_of_track[index_of(timeline.track_of(correlation.event))]->scope;
  }
}

// Of the calls that share an id, the last to start before the work does.
EventId likeliest_call(const Timeline& timeline, std::span<const Correlation> calls, EventId work) {
  const auto after = std::ranges::partition_point(calls, [&](const Correlation& call) {
    return timeline.start(call.event) <= timeline.start(work);
  });
  return (after == calls.begin() ? after : after - 1)->event;
}

bool in_one_process(const Timeline& timeline, std::span<const Correlation> calls) {
  const auto process_of = [&](const Correlation& call) {
    return timeline.thread(timeline.track(timeline.track_of(call.event))).process;
  };
  return std::ranges::all_of(
      calls, [&](const Correlation& call) { return process_of(call) == process_of(calls[0]); });
}

EventId first_from(const Timeline& timeline, const Track& track, Nanos time) {
  const Nanos* starts = timeline.events.start.begin();
  const Nanos* found =
      std::lower_bound(starts + track.events.first, starts + track.events.last, time);
  const auto event = id_at<EventId>(static_cast<std::size_t>(found - starts));
  return track.events.contains(event) ? event : kNoEvent;
}

}  // namespace

void link_launches(Timeline& timeline, Correlations correlations, Diagnostics& diagnostics) {
  scope_by_label(timeline, correlations);
  // The calls stay where they are, which saves memory at its peak.
  Correlations calls = std::move(correlations);
  std::size_t call_count = 0;
  Correlations works;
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
  parallel_for(2, [&](std::size_t which) {
    Correlations& list = which == 0 ? calls : works;
    sort_by_merging_runs(list.begin(), list.end(), [&](const Correlation& a, const Correlation& b) {
      return key_of(a) != key_of(b) ? key_of(a) < key_of(b)
                                    : timeline.start(a.event) < timeline.start(b.event);
    });
  });

  std::vector<bool> has_work(host_end);
  const Correlation* call = calls.begin();
  for (const Correlation* work = works.begin(); work != works.end();) {
    const auto key = key_of(*work);
    while (call != calls.end() && key_of(*call) < key) ++call;
    const Correlation* first_call = call;
    while (call != calls.end() && key_of(*call) == key) ++call;
    const std::span<const Correlation> candidates(first_call, call);
    const bool ambiguous = candidates.size() > 1 && !in_one_process(timeline, candidates);
    bool is_work = false;  // A sync marker alone is none.
    for (; work != works.end() && key_of(*work) == key; ++work) {
      is_work = is_work || is_gpu_work(timeline.kind(work->event));
      if (!candidates.empty()) {
        timeline.events.parent[work->event] = likeliest_call(timeline, candidates, work->event);
      } else if (!calls.empty() && is_gpu_work(timeline.kind(work->event))) {
        diagnostics.add(Trouble::KernelWithoutLaunch,
                        "GPU work has no launch in the trace, so it belongs to no op",
                        timeline.name(work->event));
      }
      if (ambiguous) {
        diagnostics.add(
            Trouble::AmbiguousLaunch,
            "Launches of several processes share an id; GPU work went to the latest before it",
            timeline.name(work->event));
      }
    }
    if (!is_work) continue;
    for (const Correlation& candidate : candidates) {
      has_work[index_of(candidate.event)] = true;
      const EventId outer = timeline.parent(candidate.event);
      if (outer != kNoEvent) has_work[index_of(outer)] = true;
    }
  }
  report_lost_kernels(timeline, calls, has_work, diagnostics);
}

void link_flows(Timeline& timeline, const std::vector<FlowRecord>& flows) {
  if (flows.empty()) return;
  std::vector<std::vector<const Track*>> tracks_of(timeline.threads.size());
  for (const Track& track : timeline.tracks) tracks_of[index_of(track.thread)].push_back(&track);
  const auto event_at = [&](const FlowRecord::End& end, bool next) {
    if (end.time < -kMaxTime || end.time > kMaxTime) return kNoEvent;
    const Nanos time = end.time - (timeline.origin - timeline.clock_base);
    for (const Track* track : tracks_of[index_of(end.thread)]) {
      const EventId following = first_from(timeline, *track, time);
      // Writers aim at an event by giving its start, which its first child may share.
      if (following != kNoEvent && (next || timeline.start(following) == time)) return following;
      const EventId around = timeline.innermost_around(*track, {time, time});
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

}  // namespace warpsight
