#include "analysis/python/python_profile.h"

#include <algorithm>
#include <array>

#include "analysis/index/arguments.h"
#include "analysis/names/activities.h"
#include "analysis/names/library_frames.h"
#include "analysis/names/traits.h"
#include "storage/model/track_search.h"

namespace warpsight {
namespace {

// A recorded stack may name only modules, which says nothing of the line.
bool has_source(const Stacks& stacks, CallSiteId site) {
  while (site != kNoCallSite && stacks[stacks[site].frame].file.empty()) site = stacks[site].parent;
  return site != kNoCallSite;
}

bool is_comprehension(std::string_view function) {
  return function == "<listcomp>" || function == "<dictcomp>" || function == "<setcomp>" ||
         function == "<genexpr>";
}

}  // namespace

void PythonTime::add(const PythonTime& other, double times) {
  time += times * other.time;
  waiting += times * other.waiting;
  variance += times * times * other.variance;
}

CodeTimes excess_of(CodeTimes times, const CodeTimes& other, double scale) {
  for (auto& [key, time] : times) {
    if (const auto found = other.find(key); found != other.end()) time.add(found->second, -scale);
  }
  return times;
}

PythonProfile::PythonProfile(const PythonIndex& index, ProfileFilter filter)
    : index_(index), timeline_(index.timeline()), filter_(filter) {}

void PythonProfile::add(ThreadId thread, Interval span, double weight) {
  if (span.length() <= 0) return;
  length_ += weight * static_cast<double>(span.length());
  const Track* slices = index_.slices_of(thread);
  slices == nullptr ? add_samples(thread, span, weight) : add_slices(*slices, span, weight);
}

void PythonProfile::add_call(EventId call, ThreadId thread, Nanos time) {
  const EventId op = op_around(timeline_, call);
  const CallSiteId site = op == kNoEvent ? kNoCallSite : timeline_.recorded_stack(op);
  if (has_source(timeline_.stacks, site)) {
    length_ += static_cast<double>(time);
    return charge(node_of_site(site), {static_cast<double>(time)});
  }
  const Interval span{timeline_.start(call),
                      std::max(timeline_.end(call), timeline_.start(call) + 1)};
  add(thread, span, static_cast<double>(time) / static_cast<double>(span.length()));
}

// A stack is true of the moment when it was read. Spreading it over its period would charge a short
// gap with the code of the op before it. So a sample counts whole or not at all, and one that joins
// several counts as those.
void PythonProfile::add_samples(ThreadId thread, Interval span, double weight) {
  for (const std::uint32_t at : index_.samples_touching(thread, span)) {
    const StackSample& sample = timeline_.samples[at];
    const Nanos looks = sample.is_waiting ? std::max<Nanos>(1, sample.weight / index_.period()) : 1;
    const Nanos apart = sample.weight / looks;
    const auto looks_before = [&](Nanos time) {
      return time <= sample.time ? 0 : std::min(looks, (time - sample.time - 1) / apart + 1);
    };
    const Nanos inside = looks_before(span.end) - looks_before(span.begin);
    if (inside == 0) continue;
    const double each = weight * static_cast<double>(apart);
    const double time = each * static_cast<double>(inside);
    samples_ += inside;
    charge(node_of_site(sample.call_site), {time, sample.is_waiting ? time : 0, time * each});
  }
}

void PythonProfile::add_slices(const Track& track, Interval span, double weight) {
  EventId open = timeline_.innermost_around(track, {span.begin, span.begin + 1});
  std::size_t next = partition_point(
      track.events, [&](EventId slice) { return timeline_.start(slice) <= span.begin; });
  for (Nanos now = span.begin; now < span.end;) {
    const auto coming = id_at<EventId>(next);
    const Nanos opens = next < track.events.last ? timeline_.start(coming) : span.end;
    const Nanos until = std::min({span.end, opens, open == kNoEvent ? opens : timeline_.end(open)});
    if (until > now && open != kNoEvent) {
      const Index node = node_of_slice(open);
      const double time = weight * static_cast<double>(until - now);
      charge(node, {time, node != kOutside && blocks_[nodes_[node].frame] ? time : 0});
    }
    now = std::max(now, until);
    if (next < track.events.last && opens <= now) {
      if (!timeline_.has_flag(coming, kUntimed)) open = coming;
      ++next;
    } else if (open != kNoEvent) {
      open = track.events.contains(timeline_.parent(open)) ? timeline_.parent(open) : kNoEvent;
    }
  }
}

void PythonProfile::charge(Index node, const PythonTime& time) {
  if (node == kOutside || (filter_.only_running && time.waiting > 0)) return;
  nodes_[node].self.add(time);
  total_.add(time);
}

PythonProfile::Index PythonProfile::node_of_site(CallSiteId site) {
  const Stacks& stacks = timeline_.stacks;
  std::vector<CallSiteId> unknown;
  Index node = kOutside;
  for (; site != kNoCallSite; site = stacks[site].parent) {
    if (const auto known = node_of_site_.find(site); known != node_of_site_.end()) {
      node = known->second;
      break;
    }
    unknown.push_back(site);
  }
  for (; !unknown.empty(); unknown.pop_back()) {
    const FrameId frame = stacks[unknown.back()].frame;
    node = node_of_site_[unknown.back()] = child(node, 2 * index_of(frame), stacks.text(frame));
  }
  return node;
}

PythonProfile::Index PythonProfile::node_of_slice(EventId slice) {
  for (; slice != kNoEvent; slice = timeline_.parent(slice)) {
    while (!last_path_.empty() && last_path_.back().first > slice) last_path_.pop_back();
    if (!last_path_.empty() && last_path_.back().first == slice) break;
    unknown_path_.push_back(slice);
  }
  if (slice == kNoEvent) last_path_.clear();
  Index node = last_path_.empty() ? kOutside : last_path_.back().second;
  for (; !unknown_path_.empty(); unknown_path_.pop_back()) {
    const EventId inner = unknown_path_.back();
    node = child(node, 2 * index_of(timeline_.events.symbol[inner]) + 1, timeline_.name(inner));
    last_path_.emplace_back(inner, node);
  }
  return node;
}

PythonProfile::Index PythonProfile::child(Index parent, std::uint64_t key, std::string_view text) {
  const auto [known, is_new] = frame_of_key_.try_emplace(key, static_cast<Index>(frames_.size()));
  if (is_new) {
    // A built-in method is named with the address of its object.
    const StackFrame frame = parse_frame(text);
    frames_.push_back({frame.file, frame.function.substr(0, frame.function.find(" object at 0x")),
                       std::max<std::int64_t>(0, frame.line)});
    blocks_.push_back(is_blocking_builtin(text) || has_trait(text, Trait::WaitsForXla));
  }
  const Index frame = known->second;
  if (parent == kOutside && filter_.is_root != nullptr && !filter_.is_root(frames_[frame].frame()))
    return kOutside;
  // To its author, a comprehension is a line of the function around it.
  if (parent != kOutside && is_comprehension(frames_[frame].function) &&
      frames_[frame].file == frames_[nodes_[parent].frame].file)
    return parent;
  const auto [entry, is_first] =
      children_.try_emplace(std::uint64_t{parent} << 32 | frame, static_cast<Index>(nodes_.size()));
  if (is_first) nodes_.push_back({frame, parent});
  return entry->second;
}

// A function that is on a stack twice has its time once, at its outer place. So the walk is depth
// first, and counts how often each key is open.
CodeTimes PythonProfile::code_times() const {
  std::vector<PythonTime> totals(nodes_.size());
  std::vector<Index> first_child(nodes_.size(), kOutside);
  std::vector<Index> next_sibling(nodes_.size(), kOutside);
  for (auto node = static_cast<Index>(nodes_.size()); --node > kOutside;) {
    totals[node].add(nodes_[node].self);
    totals[nodes_[node].parent].add(totals[node]);
    next_sibling[node] = std::exchange(first_child[nodes_[node].parent], node);
  }
  struct Sum {
    CodeTime time;
    int open = 0;
  };
  std::map<CodeKey, Sum> sums;
  std::vector<std::array<Sum*, 2>> sums_of_frame;
  sums_of_frame.reserve(frames_.size());
  for (const CodeKey& key : frames_)
    sums_of_frame.push_back({&sums[key], &sums[{key.file, key.function}]});
  double depth = 0;
  for (Index node = first_child[kOutside]; node != kOutside;) {
    for (Sum* sum : sums_of_frame[nodes_[node].frame]) {
      if (sum->open++ > 0) continue;
      sum->time.add(totals[node]);
      sum->time.depth += depth * totals[node].time;
    }
    ++depth;
    Index next = first_child[node];
    for (; next == kOutside && node != kOutside; node = nodes_[node].parent, --depth) {
      for (Sum* sum : sums_of_frame[nodes_[node].frame]) --sum->open;
      next = next_sibling[node];
    }
    node = next;
  }
  CodeTimes times;
  for (auto& [key, sum] : sums) {
    if (sum.time.time <= 0) continue;
    sum.time.depth /= sum.time.time;
    times.emplace_hint(times.end(), key, sum.time);
  }
  return times;
}

std::map<OwnFrames, PythonTime> PythonProfile::own_times() const {
  std::vector<FrameOwner> owners;
  owners.reserve(frames_.size());
  for (const CodeKey& key : frames_) owners.push_back(owner_of(key.frame()));
  std::vector<OwnFrames> of_node(nodes_.size());
  std::map<OwnFrames, PythonTime> times;
  for (std::size_t i = 1; i < nodes_.size(); ++i) {
    const Node& node = nodes_[i];
    OwnFrames& frames = of_node[i] = of_node[node.parent];
    if (owners[node.frame] == FrameOwner::User) frames = {frames_[node.frame]};
    if (owners[node.frame] == FrameOwner::Framework) frames.framework = frames_[node.frame];
    if (node.self.time > 0) times[frames].add(node.self);
  }
  return times;
}

std::vector<StackFrame> PythonProfile::heaviest_stack() const {
  const auto heaviest =
      std::ranges::max_element(nodes_, {}, [](const Node& node) { return node.self.time; });
  std::vector<StackFrame> stack;
  for (auto at = static_cast<Index>(heaviest - nodes_.begin()); at != kOutside;
       at = nodes_[at].parent)
    stack.push_back(frames_[nodes_[at].frame].frame());
  return stack;
}

}  // namespace warpsight
