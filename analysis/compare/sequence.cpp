#include "analysis/compare/sequence.h"

#include <algorithm>
#include <map>
#include <unordered_map>
#include <utility>

#include "analysis/index/gpu_activity.h"
#include "analysis/index/walks.h"
#include "analysis/names/kernel_classes.h"
#include "analysis/names/name_keys.h"
#include "analysis/names/short_name.h"
#include "analysis/names/traits.h"
#include "analysis/tables/op_table.h"
#include "base/merge_runs.h"
#include "base/text.h"

namespace warpsight {
namespace {

// Ops nest a few deep. The limit keeps a pathological trace linear.
constexpr int kMostCallers = 48;

Hash hash_of(std::string_view text) {
  return std::hash<std::string_view>()(text);
}

// An event with the time that orders it.
struct TimedEvent {
  Nanos at = 0;
  EventId event = kNoEvent;
};
using EventLane = std::vector<TimedEvent>;

std::vector<EventLane> gpu_lanes(const Timeline& timeline, Nanos earlier_work_end) {
  std::map<std::pair<std::optional<std::int64_t>, ProcessId>, EventLane> by_gpu;
  for (const Track& track : tracks_with(timeline, TrackRole::Stream)) {
    EventLane& lane = by_gpu[{timeline.process(track).device, timeline.thread(track).process}];
    for (const EventId event : track.events) {
      const bool is_earlier =
          timeline.parent(event) == kNoEvent && timeline.start(event) < earlier_work_end;
      lane.push_back({is_earlier ? -1 : launch_time(timeline, event), event});
    }
  }
  std::vector<EventLane> lanes;
  for (auto& [gpu, lane] : by_gpu) {
    // The kernels of one graph launch go by their start.
    sort_by_merging_runs(lane.begin(), lane.end(), [&](const TimedEvent& a, const TimedEvent& b) {
      return a.at != b.at ? a.at < b.at : timeline.start(a.event) < timeline.start(b.event);
    });
    lanes.push_back(std::move(lane));
  }
  return lanes;
}

// Thread ids differ from run to run, so threads go by their first event.
std::vector<EventLane> host_lanes(const Timeline& timeline) {
  std::vector<EventLane> lanes;
  for (const Track& track : timeline.tracks) {
    const bool is_host = track.role == TrackRole::Host || track.role == TrackRole::Overhead;
    if (!is_host || track.events.size() == 0) continue;
    EventLane& lane = lanes.emplace_back();
    lane.reserve(track.events.size());
    for (const EventId event : track.events) lane.push_back({timeline.start(event), event});
  }
  std::ranges::stable_sort(lanes, {}, [](const EventLane& lane) { return lane[0].at; });
  return lanes;
}

std::vector<bool> calls_dispatched_again(const Timeline& timeline) {
  std::vector<bool> repeats(timeline.size());
  // A first child comes straight after its parent, and before any other.
  for (const EventId event : events_on(timeline, TrackRole::Host, TrackRole::Overhead)) {
    const EventId parent = timeline.parent(event);
    if (parent == kNoEvent) continue;
    const std::size_t first_child = index_of(parent) + 1;
    if (first_child < repeats.size() && timeline.parent(id_at<EventId>(first_child)) == parent)
      repeats[first_child] = index_of(event) == first_child &&
                             timeline.events.symbol[event] == timeline.events.symbol[parent];
  }
  return repeats;
}

class SiteFinder {
 public:
  SiteFinder(const Timeline& timeline, Subject subject, std::vector<Site>& sites)
      : timeline_(timeline), subject_(subject), sites_(sites), facts_(timeline, facts_of) {}

  Item item_of(EventId event) {
    Item item{event};
    Hash hash = facts_[event].hash;
    for_each_caller(event, [&](EventId caller) {
      const Facts& of = facts_[caller];
      if (of.kind != Kind::Op && !of.is_aten && item.op != kNoEvent) return;
      hash = mix(hash, of.hash);
      if (item.op == kNoEvent || of.is_aten || subject_ == Subject::HostCalls)
        item.outer_op = caller;
      if (item.op == kNoEvent) item.op = caller;
    });
    if (subject_ == Subject::HostCalls) {
      const bool is_inside_op = item.op != kNoEvent && facts_[item.outer_op].kind == Kind::Op;
      item.op = item.outer_op = is_inside_op ? item.outer_op : event;
    }
    const auto [known, is_new] = by_hash_.try_emplace(hash, sites_.size());
    if (is_new) sites_.push_back(site_of(item));
    item.site = known->second;
    return item;
  }

 private:
  struct Facts {
    Hash hash = 0;
    Kind kind = Kind::Other;
    bool is_aten = false;
    bool is_step = false;
  };

  static Facts facts_of(std::string_view name, Kind kind) {
    return {name_hash(row_name(name), kind), kind, has_trait(name, Trait::AtenOp),
            is_step_mark(name)};
  }

  // The ops and ranges around an event, innermost first.
  template <class Visit>
  void for_each_caller(EventId event, const Visit& visit) const {
    for (int depth = 0; depth < kMostCallers && event != kNoEvent; ++depth) {
      const Facts& of = facts_[event];
      if ((of.kind == Kind::Op || of.kind == Kind::Range) && !of.is_step) visit(event);
      event = timeline_.parent(event);
    }
  }

  // What depends only on the name, which is slow to take apart.
  Site named(EventId event) const {
    Site site;
    site.name = row_name(timeline_.name(event));
    site.kind = timeline_.kind(event);
    site.name_key = hash_of(plain_name(site.name, site.kind));
    site.spelling_key = hash_of(spelling_of(site.name, site.kind));
    site.family_key = hash_of(family_of(site.name, site.kind));
    const bool is_cpp = contains(site.name, "<") || site.name.starts_with("_Z");
    site.words =
        words_in(is_cpp ? short_name(site.name, site.kind) : plain_name(site.name, site.kind));
    site.says_fused = contains(site.words, "fused") || contains(site.words, "fusion");
    return site;
  }

  const Site& named_op(EventId event) {
    const auto [known, is_new] = ops_.try_emplace(facts_[event].hash);
    if (is_new) known->second = named(event);
    return known->second;
  }

  std::shared_ptr<const std::vector<std::string>> words_of_callers(EventId event) {
    std::vector<std::string> words;
    Hash hash = 0;
    for_each_caller(event, [&](EventId caller) {
      if (facts_[caller].kind != Kind::Op && !facts_[caller].is_aten) return;
      words.push_back(named_op(caller).words);
      hash = mix(hash, facts_[caller].hash);
    });
    auto& shared = caller_words_[hash];
    if (!shared) shared = std::make_shared<const std::vector<std::string>>(std::move(words));
    return shared;
  }

  Site site_of(const Item& item) {
    const auto [first, is_new] = by_name_.try_emplace(facts_[item.event].hash, sites_.size());
    Site site = is_new ? named(item.event) : sites_[first->second];
    const SiteName none{.kind = Kind::Op};
    const SiteName& op = item.op == kNoEvent ? none : named_op(item.op);
    const SiteName& outer = item.op == kNoEvent ? none : named_op(item.outer_op);
    site.op = op.name;
    site.op_kind = op.kind;
    site.op_key = op.name_key;
    site.outer_op = outer.name;
    site.outer_key = outer.name_key;
    if (is_gpu_work(site.kind))
      site.kernel_class =
          kernel_class(short_name(site.name, site.kind), site.name, site.kind, site.op);
    site.key = mix(site.name_key, site.op_key);
    site.caller_words = words_of_callers(item.event);
    return site;
  }

  const Timeline& timeline_;
  Subject subject_;
  std::vector<Site>& sites_;
  BySymbol<Facts> facts_;
  std::unordered_map<Hash, std::uint32_t> by_hash_;
  std::unordered_map<Hash, std::uint32_t> by_name_;  // The first site that has the name.
  std::unordered_map<Hash, Site> ops_;
  std::unordered_map<Hash, std::shared_ptr<const std::vector<std::string>>> caller_words_;
};

}  // namespace

Hash mix(Hash hash, Hash value) {
  hash = (hash * 31 + value + 1) * 0x9E3779B97F4A7C15;
  return hash ^ (hash >> 29);
}

Hash name_hash(std::string_view name, Kind kind) {
  return mix(hash_of(name), index_of(kind));
}

std::vector<Nanos> self_times(const Timeline& timeline) {
  std::vector<Nanos> self(timeline.size());
  for (const EventId event : events_on(timeline, TrackRole::Host, TrackRole::Overhead)) {
    self[index_of(event)] += timeline.duration(event);
    if (timeline.parent(event) != kNoEvent)
      self[index_of(timeline.parent(event))] -= timeline.duration(event);
  }
  return self;
}

bool Site::mentions(const Site& other) const {
  return std::ranges::any_of(*other.caller_words, [this](const std::string& caller) {
    return caller.size() > 1 && caller != words && contains(words, caller);
  });
}

Sequence::Sequence(const Timeline& timeline, Subject subject, Steps steps)
    : timeline_(&timeline), steps_(std::move(steps.all)) {
  const bool on_gpu = subject == Subject::GpuWork;
  const std::vector<EventLane> lanes =
      on_gpu ? gpu_lanes(timeline, steps_.empty() ? 0 : steps.earlier_work_end)
             : host_lanes(timeline);
  const std::vector<Nanos> self = on_gpu ? std::vector<Nanos>() : self_times(timeline);
  const std::vector<bool> repeats = on_gpu ? std::vector<bool>() : calls_dispatched_again(timeline);
  std::vector<Nanos> ends;
  ends.reserve(steps_.size() + 1);
  for (const Step& step : steps_) ends.push_back(step.span.begin);
  if (!steps_.empty()) ends.push_back(steps_.back().launches.end);
  ends.push_back(INT64_MAX);

  std::size_t count = 0;
  for (const EventLane& lane : lanes) count += lane.size();
  items_.reserve(count);
  SiteFinder finder(timeline, subject, sites_);
  std::vector<std::size_t> next(lanes.size());
  EventId last_op = kNoEvent;
  for (const Nanos end : ends) {
    Segment segment{items_.size()};
    const std::size_t step = segments_.size() - 1;
    const Nanos step_end = step >= steps_.size() ? INT64_MIN
                           : on_gpu              ? steps_[step].launches.end
                                                 : steps_[step].span.end;
    for (std::size_t i = 0; i < lanes.size(); ++i) {
      for (; next[i] < lanes[i].size() && lanes[i][next[i]].at < end; ++next[i]) {
        Item& item = items_.emplace_back(finder.item_of(lanes[i][next[i]].event));
        item.time = on_gpu ? timeline.duration(item.event) : self[index_of(item.event)];
        item.begins_op = on_gpu ? item.op == kNoEvent || item.op != std::exchange(last_op, item.op)
                                : item.op == item.event;
        item.is_dispatched_again = !on_gpu && repeats[index_of(item.event)];
        item.is_in_step = lanes[i][next[i]].at < step_end;
        segment.pattern = mix(segment.pattern, site(item).key);
      }
    }
    segment.end = items_.size();
    segments_.push_back(segment);
  }
}

}  // namespace warpsight
