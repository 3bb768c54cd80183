#include "analysis/tables/call_tree.h"

#include <algorithm>
#include <map>
#include <unordered_map>

#include "analysis/index/backward_calls.h"
#include "analysis/index/gpu_activity.h"
#include "analysis/index/walks.h"
#include "analysis/names/activities.h"
#include "analysis/names/library_frames.h"
#include "analysis/names/step_marks.h"
#include "analysis/python/stretch_facts.h"
#include "analysis/tables/foreign_rows.h"
#include "base/merge_runs.h"
#include "base/progress.h"
#include "storage/model/track_search.h"

namespace warpsight {
namespace {

// Bottom-up, each path is repeated for each of its callers. This bounds the memory for that.
constexpr std::size_t kMostInvertedNodes = 2'000'000;
constexpr std::size_t kFewestCallers = 4;

void add(CallTree::Times& sum, const CallTree::Times& part) {
  sum.cpu += part.cpu;
  sum.gpu += part.gpu;
  sum.waiting += part.waiting;
}

// The stack that an event was recorded with. A range's was taken inside record_function or the
// like, whose frames had returned before the range's time was spent, so they are left out.
CallSiteId stack_during(const Timeline& timeline, EventId event) {
  CallSiteId site = timeline.recorded_stack(event);
  if (timeline.kind(event) != Kind::Range) return site;
  const Stacks& stacks = timeline.stacks;
  while (site != kNoCallSite && !library_of(stacks[stacks[site].frame]).empty())
    site = stacks[site].parent;
  return site;
}

// Finds the range that waited for an event of an autograd thread.
class Callers {
 public:
  explicit Callers(std::vector<BackwardCall> calls) : calls_(std::move(calls)) {
    std::ranges::sort(calls_, {}, [](const BackwardCall& call) { return call.events.first; });
  }

  EventId of(EventId event) const {
    const auto call = first_after(index_of(event));
    return call != calls_.end() && call->events.contains(event) ? call->caller : kNoEvent;
  }
  bool any_on(const Track* track) const {
    if (track == nullptr) return false;
    const auto call = first_after(track->events.first);
    return call != calls_.end() && call->events.first < track->events.last;
  }

 private:
  std::vector<BackwardCall>::const_iterator first_after(std::size_t index) const {
    return std::ranges::upper_bound(calls_, index, {},
                                    [](const BackwardCall& call) { return call.events.last; });
  }

  std::vector<BackwardCall> calls_;
};

// The ops and calls that a thread was in at a moment, innermost first. Ranges are left out, since
// they lie around Python's frames and not inside them. A garbage collection does lie inside.
std::vector<EventId> calls_at(const Timeline& timeline, const Track& track, Nanos time) {
  std::vector<EventId> calls;
  for (EventId event = timeline.innermost_around(track, {time, time + 1}); event != kNoEvent;
       event = timeline.parent(event)) {
    const Kind kind = timeline.kind(event);
    if (kind != Kind::Range
            ? !is_step_mark(timeline.name(event))
            : activity_named(timeline.name(event), kind) == Activity::CollectingGarbage)
      calls.push_back(event);
  }
  return calls;
}

const Timeline& timeline_or_none(const Run& run) {
  static const Timeline none;
  return run.timeline ? *run.timeline : none;
}

}  // namespace

bool has_call_tree(const Run& run) {
  return run.timeline || is_tree_of_rows(run);
}

std::string_view measure_name(const CallTreeSpec& spec) {
  return spec.by_gpu ? "GPU time" : spec.by_samples ? "sampled time" : "CPU time";
}

// A tree that grows a node for each new name under a parent.
class CallTree::Paths {
 public:
  Index child(Index parent, NameId name) {
    const auto [entry, is_new] = known_.try_emplace(std::uint64_t{parent} << 32 | index_of(name),
                                                    static_cast<Index>(nodes.size()));
    if (is_new) nodes.push_back({name, parent});
    return entry->second;
  }

  std::vector<Node> nodes = {Node()};

 private:
  std::unordered_map<std::uint64_t, Index> known_;
};

CallTree::CallTree(RunPtr run, const CallTreeSpec& spec, const std::stop_token& stop)
    : run_(std::move(run)),
      timeline_(timeline_or_none(*run_)),
      spec_(spec),
      names_(timeline_),
      first_frame_(names_.size()),
      path_of_(timeline_.size(), kRoot) {
  for (const FrameId frame : timeline_.stacks.all_frames())
    names_.add(timeline_.stacks.text(frame), Kind::Python);
  Paths paths;
  if (run_->timeline) {
    spec.by_samples ? add_samples(paths, stop) : add_events(paths, stop);
  } else {
    add_rows(paths);
  }
  paths_ = std::move(paths.nodes);
  for (Node& path : paths_) path.self.cpu = std::max<Nanos>(0, path.self.cpu);
  keep_focus();
  arrange(spec.bottom_up ? inverted(stop) : paths_);
}

void CallTree::add_rows(Paths& paths) {
  const std::vector<SummaryRow>& rows = run_->summary.rows;
  std::unordered_map<std::string_view, NameId> known;
  const auto name_of = [&](std::string_view name, Kind kind) {
    const auto [entry, is_new] = known.try_emplace(name);
    if (is_new) entry->second = names_.add(name, kind);
    return entry->second;
  };
  for (const SummaryRow& row : rows) name_of(row.name, row.kind);
  std::unordered_map<Index, Nanos> cpu_totals;
  for (const SummaryRow& row : rows) {
    Index node = kRoot;
    for (std::string_view stack = row.stack; !stack.empty();) {
      const std::size_t outermost = stack.rfind('\n') + 1;
      node = paths.child(node, name_of(stack.substr(outermost), Kind::Range));
      stack = stack.substr(0, std::max<std::size_t>(outermost, 1) - 1);
    }
    node = paths.child(node, name_of(row.name, row.kind));
    paths.nodes[node].calls += row.calls.value_or(0);
    if (is_gpu_work(row.kind)) paths.nodes[node].self.gpu += row.gpu_self.value_or(0);
    if (row.cpu_total) cpu_totals[node] += *row.cpu_total;
  }
  // Only some scopes are timed on the host, and their times hold those of the scopes inside.
  for (const auto& [node, total] : cpu_totals) {
    paths.nodes[node].self.cpu += total;
    Index above = paths.nodes[node].parent;
    while (above != kRoot && !cpu_totals.contains(above)) above = paths.nodes[above].parent;
    if (above != kRoot) paths.nodes[above].self.cpu -= total;
  }
}

// Several threads each have a root, which those of one name share.
void CallTree::add_samples(Paths& paths, const std::stop_token& stop) {
  const PythonIndex index(timeline_);
  const std::vector<ThreadId> threads = index.working_threads();
  const std::span<const Track> tracks = tracks_with(timeline_, TrackRole::Host);
  const Interval window = spec_.window ? spec_.window->span : Interval{-kMaxTime, kMaxTime};
  std::map<std::string, Index> roots;
  for (const ThreadId thread : threads) {
    const auto [root, is_new] =
        roots.try_emplace(sampled_thread_caption(index, thread).name, kRoot);
    if (is_new && threads.size() > 1)
      root->second =
          paths.child(kRoot, names_.add(thread_names_.emplace_back(root->first), Kind::Range));
    const auto track = std::ranges::find(tracks, thread, &Track::thread);
    const CallSiteId inherited = index.inherited_frames(thread);
    std::unordered_map<CallSiteId, Index> known;
    for (const std::uint32_t at : index.samples_touching(thread, window)) {
      if (at % 0x1000 == 0) throw_if_stopped(stop);
      const StackSample& sample = timeline_.samples[at];
      const auto [frames, is_first] = known.try_emplace(sample.call_site);
      if (is_first) frames->second = add_frames(paths, root->second, inherited, sample.call_site);
      Index node = frames->second;
      std::vector<EventId> calls;
      if (track != tracks.end()) calls = calls_at(timeline_, *track, sample.time);
      for (; !calls.empty(); calls.pop_back())
        node = path_of_[calls.back()] = paths.child(node, names_.of(calls.back()));
      const Nanos time = overlap({sample.time, sample.time + sample.weight}, window);
      add(paths.nodes[node].self, {.cpu = time, .waiting = sample.is_waiting ? time : 0});
    }
  }
}

void CallTree::add_events(Paths& paths, const std::stop_token& stop) {
  std::vector<std::pair<const Track*, const Track*>> threads(timeline_.threads.size());
  for (const Track& track : timeline_.tracks) {
    if (track.role == TrackRole::Host) threads[index_of(track.thread)].first = &track;
    if (track.role == TrackRole::Python && spec_.with_python)
      threads[index_of(track.thread)].second = &track;
  }
  // By CPU time threads stay apart, or a range would hold both its wait and what it waited for.
  const Callers callers(spec_.by_gpu ? backward_calls(timeline_) : std::vector<BackwardCall>());
  std::ranges::stable_partition(threads,
                                [&](const auto& thread) { return !callers.any_on(thread.first); });
  const auto root_of = [&](EventId call) {
    const EventId caller = callers.of(call);
    return caller == kNoEvent ? kRoot : path_of_[caller];
  };
  for (const auto& [host, frames] : threads) add_thread(paths, host, frames, root_of, stop);
  for (const Track& track : timeline_.tracks) {
    throw_if_stopped(stop);
    if (track.role == TrackRole::Overhead || track.role == TrackRole::Stream)
      add_leaves(paths, track);
  }
}

void CallTree::keep_focus() {
  std::vector<bool> accepted(names_.size());
  for (const NameId name : IdRange<NameId>{0, names_.size()}) {
    accepted[index_of(name)] =
        spec_.focus.accepts(names_.short_name(name)) || spec_.focus.accepts(names_.name(name));
  }
  std::vector<bool> kept(paths_.size());
  for (Index path = 1; path < paths_.size(); ++path) {
    kept[path] = kept[paths_[path].parent] || accepted[index_of(paths_[path].name)];
    if (!kept[path]) paths_[path].self = {};
  }
}

void CallTree::count(Paths& paths, EventId event, Index parent) {
  path_of_[event] = paths.child(parent, names_.of(event));
  if (!spec_.window || spec_.window->holds(timeline_, event)) ++paths.nodes[path_of_[event]].calls;
}

// Hangs under `parent` those frames of the stack `to` that the stack `from` does not begin with,
// and returns the innermost. nn.Module's own frames would triple the depth, and say nothing.
CallTree::Index CallTree::add_frames(Paths& paths, Index parent, CallSiteId from,
                                     CallSiteId to) const {
  const Stacks& stacks = timeline_.stacks;
  std::vector<FrameId> frames;
  // A caller has a lower id, so the higher of the two cannot be where they meet.
  while (to != kNoCallSite && to != from) {
    if (from != kNoCallSite && from > to) {
      from = stacks[from].parent;
    } else {
      if (!is_plumbing(stacks[stacks[to].frame])) frames.push_back(stacks[to].frame);
      to = stacks[to].parent;
    }
  }
  for (; !frames.empty(); frames.pop_back())
    parent = paths.child(parent, id_at<NameId>(first_frame_ + index_of(frames.back())));
  return parent;
}

// Ops and Python frames are stored apart, and nest here by time. Where two cross, as a range does
// with the frame that opens it, the first ends where the second starts.
void CallTree::add_thread(Paths& paths, const Track* host, const Track* frames,
                          const std::function<Index(EventId)>& root_of,
                          const std::stop_token& stop) {
  struct Open {
    EventId event;
    CallSiteId site;  // Its recorded stack, or else that of the event around it.
    Nanos in_children = 0;
  };
  std::vector<Open> stack;
  const auto close = [&](Nanos by) {
    const Open top = stack.back();
    stack.pop_back();
    const Nanos duration = std::min(timeline_.end(top.event), by) - timeline_.start(top.event);
    if (!spec_.window || spec_.window->holds(timeline_, top.event))
      paths.nodes[path_of_[top.event]].self.cpu += duration - top.in_children;
    if (!stack.empty()) stack.back().in_children += duration;
  };
  IdRange<EventId> calls = host == nullptr ? IdRange<EventId>() : host->events;
  IdRange<EventId> python = frames == nullptr ? IdRange<EventId>() : frames->events;
  const auto order = [&](const IdRange<EventId>& rest) {
    return std::pair(timeline_.start(*rest.begin()), -timeline_.duration(*rest.begin()));
  };
  const bool has_recorded_stacks =
      spec_.with_python && frames == nullptr && !timeline_.call_site_of_set.empty();
  while (calls.size() + python.size() > 0) {
    const bool is_frame = calls.size() == 0 || (python.size() > 0 && order(python) <= order(calls));
    const auto event = id_at<EventId>((is_frame ? python : calls).first++);
    if (index_of(event) % 0x10000 == 0) throw_if_stopped(stop);
    if (timeline_.has_flag(event, kUntimed)) continue;
    while (!stack.empty() && timeline_.parent(event) != stack.back().event &&
           !is_inside(timeline_, event, stack.back().event))
      close(timeline_.start(event));
    // An outermost frame goes with the first call that follows.
    const EventId call = !is_frame ? event : calls.size() > 0 ? *calls.begin() : kNoEvent;
    Index parent = stack.empty() ? root_of(call) : path_of_[stack.back().event];
    CallSiteId site = stack.empty() ? kNoCallSite : stack.back().site;
    if (const CallSiteId own = has_recorded_stacks ? stack_during(timeline_, event) : kNoCallSite;
        own != kNoCallSite)
      parent = add_frames(paths, parent, std::exchange(site, own), own);
    count(paths, event, parent);
    stack.push_back({event, site});
  }
  while (!stack.empty()) close(INT64_MAX);
}

void CallTree::add_leaves(Paths& paths, const Track& track) {
  const auto counts = [&](EventId event) {
    return !spec_.window || spec_.window->holds(timeline_, event);
  };
  for (const EventId event : track.events) {
    if (timeline_.has_flag(event, kUntimed)) continue;
    const EventId parent = timeline_.parent(event);
    const Index above = parent == kNoEvent ? kRoot : path_of_[parent];
    count(paths, event, above);
    const bool is_work = track.role == TrackRole::Stream;
    Times& self = paths.nodes[path_of_[event]].self;
    if (counts(event)) (is_work ? self.gpu : self.cpu) += timeline_.duration(event);
    if (!is_work && above != kRoot && counts(parent))
      paths.nodes[above].self.cpu -= timeline_.duration(event);
  }
}

std::vector<CallTree::Node> CallTree::inverted(const std::stop_token& stop) const {
  const auto has_time = [&](const Node& path) {
    return (spec_.by_gpu ? path.self.gpu : path.self.cpu) > 0;
  };
  const auto sources = static_cast<std::size_t>(std::ranges::count_if(paths_, has_time));
  const std::size_t deepest = std::max(kFewestCallers, kMostInvertedNodes / (sources + 1));
  Paths callers;
  for (Index path = 1; path < paths_.size(); ++path) {
    if (!has_time(paths_[path])) continue;
    throw_if_stopped(stop);
    Index node = kRoot;
    std::size_t depth = 0;
    for (Index up = path; up != kRoot && depth++ < deepest; up = paths_[up].parent) {
      node = callers.child(node, paths_[up].name);
      callers.nodes[node].calls += paths_[path].calls;
    }
    add(callers.nodes[node].self, paths_[path].self);
  }
  return std::move(callers.nodes);
}

// Sums the totals, drops what has no time, and lays the rest out breadth first.
void CallTree::arrange(std::vector<Node> nodes) {
  for (std::size_t i = nodes.size(); i-- > 0;) {
    add(nodes[i].total, nodes[i].self);
    if (i != kRoot) add(nodes[nodes[i].parent].total, nodes[i].total);
  }
  std::vector<Index> kept;
  for (Index i = 1; i < nodes.size(); ++i) {
    if (weight_of(nodes[i]) > 0) kept.push_back(i);
  }
  std::ranges::sort(kept, {},
                    [&](Index i) { return std::tuple(nodes[i].parent, -weight_of(nodes[i]), i); });
  for (Index place = 0; place < kept.size(); ++place) {
    Node& parent = nodes[nodes[kept[place]].parent];
    if (parent.child_count++ == 0) parent.first_child = place;
  }
  nodes_.reserve(kept.size() + 1);
  nodes_.push_back(nodes[kRoot]);
  for (Index at = 0; at < nodes_.size(); ++at) {
    const Index first = std::exchange(nodes_[at].first_child, static_cast<Index>(nodes_.size()));
    for (Index child = 0; child < nodes_[at].child_count; ++child) {
      nodes_.push_back(nodes[kept[first + child]]);
      nodes_.back().parent = at;
    }
  }
}

std::vector<EventId> CallTree::events_of(Index node) const {
  std::vector<NameId> outwards;  // From the callee to its callers.
  for (; node != kRoot; node = nodes_[node].parent) outwards.push_back(nodes_[node].name);
  if (spec_.bottom_up) std::ranges::reverse(outwards);
  std::vector<bool> matches(paths_.size());
  for (Index path = 1; path < paths_.size(); ++path) {
    Index up = path;
    std::size_t same = 0;
    for (; same < outwards.size() && paths_[up].name == outwards[same]; ++same)
      up = paths_[up].parent;
    const Index caller = paths_[path].parent;
    matches[path] = (same == outwards.size() && (spec_.bottom_up || up == kRoot)) ||
                    (matches[caller] && is_recorded_frame(paths_[caller].name));
  }
  std::vector<EventId> events;
  for (const EventId event : timeline_.all_events()) {
    if (matches[path_of_[event]] && (!spec_.window || spec_.window->holds(timeline_, event)))
      events.push_back(event);
  }
  sort_by_merging_runs(events.begin(), events.end(), [&](EventId a, EventId b) {
    return timeline_.start(a) < timeline_.start(b);
  });
  return events;
}

}  // namespace warpsight
