#include "analysis/path/targets.h"

#include <algorithm>
#include <map>

#include <re2/re2.h>

#include "analysis/dependencies/loader_waits.h"
#include "analysis/gpu/accounts.h"
#include "analysis/index/arguments.h"
#include "analysis/index/gpu_activity.h"
#include "analysis/index/places.h"
#include "analysis/index/walks.h"
#include "analysis/names/kernel_classes.h"
#include "analysis/names/short_name.h"
#include "analysis/names/source_line.h"
#include "analysis/path/sampled_spans.h"
#include "base/error.h"
#include "base/name_filter.h"
#include "base/statistics.h"
#include "base/text.h"
#include "base/units.h"
#include "storage/model/replay.h"

namespace warpsight {
namespace {

// Adds the parts of `span` that lie outside `holes`, which are joined.
void add_span(std::vector<Interval>& spans, Interval span, std::span<const Interval> holes) {
  for (auto hole = std::ranges::upper_bound(holes, span.begin, {}, &Interval::end);
       hole != holes.end() && hole->begin < span.end; ++hole) {
    if (hole->begin > span.begin) spans.push_back({span.begin, hole->begin});
    span.begin = hole->end;
  }
  if (span.length() > 0) spans.push_back(span);
}

// Finds a target in one run.
class Selector {
 public:
  Selector(const DependencyGraph& graph, std::size_t run, Selected& selected,
           std::map<std::string, Nanos>& names)
      : graph_(graph),
        index_(run),
        run_(graph.runs[run]),
        timeline_(run_.timeline()),
        selected_(selected),
        names_(names) {}

  void by_pattern(const std::string& pattern) {
    const NameFilter filter(pattern);
    const bool names_a_file = contains(pattern, ".py");
    const auto name_if_accepted = [&](const StackFrame& frame) -> std::string {
      if (filter.accepts(frame.function)) return std::string(frame.function);
      if (!names_a_file) return {};
      const SourceLine place = source_line(frame);
      const std::string at_line = short_text(place);
      if (at_line == pattern ||
          filter.accepts(std::string(frame.file) + ":" + std::to_string(frame.line)))
        return filter.accepts(frame.file) ? place.function : at_line;
      // As a row of the path names it.
      return short_text({place.function, place.file}) == pattern ? place.function : "";
    };
    const ShownNames shown(run_);
    // A name that was copied from a row must not match the kernels that it was told apart from.
    const bool is_copied = shown.has(pattern);
    const BySymbol<bool> matches(timeline_, [&](std::string_view name, Kind kind) {
      if (kind == Kind::Python) return !name_if_accepted(parse_frame(name)).empty();
      if (is_step_mark(name)) return false;
      if (const std::string own = shown.of(name, kind); own == pattern || filter.accepts(own))
        return true;
      return filter.accepts(name) ||
             (kind == Kind::Kernel && !is_copied && filter.accepts(short_name(name, kind)));
    });
    if (matches.has(true)) add_events(matches);
    const std::vector<NodeId> workers = loader_workers();
    const std::vector<bool> are_held = calls_in_events(workers);
    const double share = timeline_.samples.empty() ? 0 : add_samples(name_if_accepted);
    for (std::size_t i = 0; i < workers.size(); ++i) {
      if (are_held[i] || share > 0)
        selected_.workers.emplace_back(workers[i], are_held[i] ? 1 : share);
    }
    for (const auto& [symbol, time] : by_symbol_) {
      const Symbol& named = timeline_.symbols[index_of(symbol)];
      names_[shown.of(timeline_.strings[named.name], named.kind)] += time;
    }
  }

  void by_class(std::string_view wanted) {
    std::map<std::pair<SymbolId, SymbolId>, std::string_view> classes;
    add_work([&](EventId work) {
      const EventId op = op_around(timeline_, work);
      const auto [entry, is_new] = classes.try_emplace(
          {timeline_.events.symbol[work], timeline_.events.symbol[op == kNoEvent ? work : op]});
      if (is_new) {
        const std::string_view own = kernel_class(
            short_name(timeline_.name(work), timeline_.kind(work)), timeline_.name(work),
            timeline_.kind(work), op == kNoEvent ? "" : timeline_.name(op));
        if (to_lower(own) == to_lower(wanted)) entry->second = own;
      }
      if (!entry->second.empty()) names_[std::string(entry->second)] += time_of(work);
      return !entry->second.empty();
    });
  }

  // Both passes, with the Python between the layer's ops.
  void by_layer(std::string_view wanted) {
    Places places(timeline_);
    if (!places.marks().has_modules()) return;
    std::string pattern = RE2::QuoteMeta(std::string(wanted));
    RE2::GlobalReplace(&pattern, R"(\\\*)", "[^.]*");
    const RE2 path(pattern);
    std::vector<ModuleId> found = {kNoModule};  // By module: the outermost around it that matches.
    std::map<ModuleId, Nanos> times;
    const auto layer_of = [&](EventId event) {
      const ModuleId module = places.of(event).module;
      const ModuleTree& tree = places.modules();
      while (found.size() < tree.size()) {
        const auto next = id_at<ModuleId>(found.size());
        const bool fits =
            tree.name(next).class_name == wanted || RE2::FullMatch(tree.path(next), path);
        const ModuleId outer = found[index_of(tree.parent(next))];
        found.push_back(outer == kNoModule && fits ? next : outer);
      }
      return found[index_of(module)];
    };
    add_work([&](EventId work) {
      const ModuleId layer = layer_of(work);
      if (layer != kNoModule) times[layer] += time_of(work);
      return layer != kNoModule;
    });
    for_each_thread([&](std::size_t lane, ThreadId) {
      if (!graph_.lanes[lane].is_thread()) return;
      const Track& track = *graph_.lanes[lane].track;
      constexpr Nanos kLongestBetweenOps = 500'000;
      std::vector<Interval>& spans = selected_.calls[lane];
      ModuleId last = kNoModule;
      for (const EventId event : track.events) {
        if (!is_timed(event) || (!spans.empty() && timeline_.end(event) <= spans.back().end))
          continue;
        const ModuleId layer = layer_of(event);
        const bool goes_on = std::exchange(last, layer) == layer;
        if (layer == kNoModule) continue;
        times[layer] += time_of(event);
        if (!goes_on || timeline_.start(event) - spans.back().end > kLongestBetweenOps)
          spans.push_back(timeline_.interval(event));
        spans.back().end = timeline_.end(event);
      }
    });
    for (const auto& [module, time] : times) {
      const ModuleTree& tree = places.modules();
      names_[times.size() > 2
                 ? format_count(std::ssize(times), "instance") + " of " + std::string(wanted)
                 : module_label(tree.path(module), tree.name(module).class_name)] += time;
    }
  }

 private:
  bool is_timed(EventId event) const { return !timeline_.has_flag(event, kUntimed | kInstant); }

  // A host that runs ahead is in the focus's steps before their windows begin.
  Nanos measured_time(Interval span) const {
    return std::max(run_.focus.time_in(span), overlap(span, steady_));
  }
  Nanos time_of(EventId event) const { return measured_time(timeline_.interval(event)); }

  template <class Visit>
  void for_each_thread(const Visit& visit) const {
    for (std::size_t lane = 0; lane < graph_.lanes.size(); ++lane) {
      if (graph_.lanes[lane].run == index_ && graph_.lanes[lane].thread)
        visit(lane, *graph_.lanes[lane].thread);
    }
  }

  template <class Test>
  void add_work(const Test& is_wanted) {
    for (const GraphLane& lane : graph_.lanes) {
      for (const NodeId node :
           lane.run == index_ && lane.is_stream() ? lane.nodes : IdRange<NodeId>()) {
        if (graph_.nodes[node].role == NodeRole::Work && is_wanted(graph_.nodes[node].event))
          selected_.work.push_back(node);
      }
    }
  }

  void add_events(const BySymbol<bool>& matches) {
    add_work([&](EventId work) {
      EventId named = work;
      while (!matches[named] && is_replayed(timeline_, timeline_.parent(named)))
        named = timeline_.parent(named);
      if (matches[named]) by_symbol_[timeline_.events.symbol[named]] += time_of(work);
      return matches[named];
    });
    for_each_thread([&](std::size_t lane, ThreadId thread) {
      for (const Track& track : tracks_with(timeline_, TrackRole::Host, TrackRole::Python)) {
        for (const EventId event : track.thread == thread ? track.events : IdRange<EventId>()) {
          if (!matches[event] || !is_timed(event)) continue;
          const Kind kind = timeline_.kind(event);
          (owns_work(kind) || kind == Kind::Python ? selected_.spans : selected_.calls)[lane]
              .push_back(timeline_.interval(event));
          by_symbol_[timeline_.events.symbol[event]] += time_of(event);
        }
      }
    });
  }

  // Gives the share of the time of the loader's workers that goes with the samples.
  template <class Test>
  double add_samples(const Test& name_if_accepted) {
    const Stacks& stacks = timeline_.stacks;
    std::vector<std::string> names;  // By frame.
    for (const FrameId frame : stacks.all_frames())
      names.push_back(name_if_accepted(stacks[frame]));
    std::vector<std::optional<FrameId>> outermost;  // By call site.
    for (const CallSiteId id : stacks.all_call_sites()) {
      const CallSite& site = stacks[id];
      std::optional<FrameId> found =
          site.parent == kNoCallSite ? std::nullopt : outermost[index_of(site.parent)];
      if (!found && !names[index_of(site.frame)].empty()) found = site.frame;
      outermost.push_back(found);
    }
    const auto is_match = [&](const StackSample& sample) {
      return sample.call_site != kNoCallSite && outermost[index_of(sample.call_site)];
    };
    const auto matches = [&](const StackSample& sample) {
      if (!is_match(sample)) return false;
      const Nanos time = measured_time({sample.time, sample.time + sample.weight});
      names_[names[index_of(*outermost[index_of(sample.call_site)])]] += time;
      selected_.samples += time > 0 ? 1 : 0;
      return true;
    };
    const std::optional<ThreadId> main = main_thread(*run_.analysed, run_.steps);
    const std::vector<Interval> calls = loader_calls();
    const bool holds_loader = main && holds_calls(calls, *main, is_match);
    for_each_thread([&](std::size_t lane, ThreadId thread) {
      const auto holes =
          thread == main && !holds_loader ? std::span(calls) : std::span<const Interval>();
      const SampledSpans found = sampled_spans(graph_, lane, matches);
      for (const Interval span : found.likely) add_span(selected_.spans[lane], span, holes);
      for (const Interval span : found.possible) add_span(selected_.possible[lane], span, holes);
    });
    if (!main || holds_loader) return holds_loader ? 1 : 0;
    Nanos all = 0;
    Nanos matched = 0;
    for (const std::size_t at : samples_of_workers(run_, *main)) {
      all += timeline_.samples[at].weight;
      if (matches(timeline_.samples[at])) matched += timeline_.samples[at].weight;
    }
    return share_of(matched, all);
  }

  // Only a sample that was taken inside a call shows what called it. The time that an earlier one
  // stands for can cover all of a short call.
  template <class Test>
  bool holds_calls(const std::vector<Interval>& calls, ThreadId thread,
                   const Test& is_match) const {
    constexpr std::int64_t kEnoughSamples = 3;
    std::int64_t inside = 0;
    std::int64_t matched = 0;
    for (const StackSample& sample : timeline_.samples) {
      if (sample.thread != thread || covered_by(calls, {sample.time, sample.time + 1}) == 0)
        continue;
      ++inside;
      matched += is_match(sample) ? 1 : 0;
    }
    return matched >= kEnoughSamples && matched * 4 > inside * 3;
  }

  std::vector<Interval> loader_calls() const {
    std::vector<Interval> calls;
    for (const NodeId node : loader_workers())
      calls.push_back(timeline_.interval(graph_.nodes[node].event));
    return joined_spans(std::move(calls));
  }

  std::vector<NodeId> loader_workers() const {
    std::vector<NodeId> nodes;
    for (const GraphLane& lane : graph_.lanes) {
      for (const NodeId node :
           lane.run == index_ && !lane.thread ? lane.nodes : IdRange<NodeId>()) {
        if (graph_.nodes[node].role == NodeRole::Workers) nodes.push_back(node);
      }
    }
    return nodes;
  }

  // By node of loader_workers(): whether the events that are selected so far hold its call.
  std::vector<bool> calls_in_events(const std::vector<NodeId>& workers) {
    std::vector<bool> are_held;
    for (std::vector<Interval>& spans : selected_.spans) spans = joined_spans(std::move(spans));
    for (const NodeId node : workers) {
      const Interval call = timeline_.interval(graph_.nodes[node].event);
      are_held.push_back(std::ranges::any_of(graph_.edges_into(node), [&](const Edge& edge) {
        return covered_by(selected_.spans[graph_.nodes[edge.from].lane], call) >
               call.length() / 10 * 9;
      }));
    }
    return are_held;
  }

  const DependencyGraph& graph_;
  std::size_t index_;
  const GraphRun& run_;
  const Timeline& timeline_;
  Selected& selected_;
  std::map<std::string, Nanos>& names_;
  Interval steady_ = run_.steps.steady_extent(&Step::launches).value_or(Interval{});
  std::map<SymbolId, Nanos> by_symbol_;
};

// What is done to a call of backward() is done to the thread that runs it.
void pass_on_to_helpers(const DependencyGraph& graph, Selected& selected) {
  for (std::vector<Interval>& spans : selected.spans) spans = joined_spans(std::move(spans));
  for (const auto& [caller, helper, span] : graph.handovers) {
    if (covered_by(selected.spans[caller], span) > span.length() / 2)
      selected.spans[helper].push_back(span);
  }
  for (auto* lists : {&selected.spans, &selected.calls}) {
    for (std::vector<Interval>& spans : *lists) spans = joined_spans(std::move(spans));
  }
}

[[noreturn]] void refuse_target(const DependencyGraph& graph, const std::string& target) {
  const std::string where = graph.measured().focus.steps > 0 ? " in the steady steps" : "";
  if (target.starts_with(kLayerPrefix))
    throw Error("'" + target + "' names no layer that runs" + where +
                ". 'warpsight layers' lists them.");
  if (target.starts_with(kClassPrefix))
    throw Error("'" + target + "' names no class of kernels that run" + where +
                ". 'warpsight analyze' lists them.");
  throw Error(
      "'" + target + "' matches no kernel, op, range, call or Python function" + where +
      ". 'warpsight path' lists them, and 'warpsight tree' the functions that have samples.");
}

}  // namespace

ShownNames::ShownNames(const GraphRun& run) {
  for (const OpRow& row : run.analysed->table.rows) names_[{row.name, row.kind}] = row.short_name;
}

std::string ShownNames::of(std::string_view name, Kind kind) const {
  const auto known = names_.find({name, kind});
  return known == names_.end() ? short_name(name, kind) : std::string(known->second);
}

bool ShownNames::has(std::string_view shown) const {
  return std::ranges::any_of(names_, [shown](const auto& entry) { return entry.second == shown; });
}

std::string folded_path(const ModuleTree& tree, ModuleId module) {
  // blocks.2.0 is the first layer of the third block, and PyTorch's Linear_7 an instance of a
  // class.
  static const RE2 index(R"(([^\d.]\.|_)\d+\b)");
  std::string path = tree.path(module);
  RE2::GlobalReplace(&path, index, R"(\1*)");
  return path;
}

Selected select(const DependencyGraph& graph, const std::string& target) {
  check_target(target);
  Selected selected(graph);
  std::map<std::string, Nanos> names;
  for (std::size_t run = 0; run < graph.runs.size(); ++run) {
    Selector selector(graph, run, selected, names);
    if (target.starts_with(kLayerPrefix)) {
      selector.by_layer(std::string_view(target).substr(kLayerPrefix.size()));
    } else if (target.starts_with(kClassPrefix)) {
      selector.by_class(std::string_view(target).substr(kClassPrefix.size()));
    } else {
      selector.by_pattern(target);
    }
  }
  for (const auto& [name, time] : names) {
    if (time > 0) selected.names.push_back(name);
  }
  if (selected.names.empty()) refuse_target(graph, target);
  std::ranges::stable_sort(selected.names, std::greater(),
                           [&](const std::string& name) { return names.at(name); });
  pass_on_to_helpers(graph, selected);
  return selected;
}

Selected at_its_widest(const DependencyGraph& graph, Selected selected) {
  for (std::size_t lane = 0; lane < selected.spans.size(); ++lane)
    std::ranges::copy(selected.possible[lane], std::back_inserter(selected.spans[lane]));
  pass_on_to_helpers(graph, selected);
  return selected;
}

void apply(const DependencyGraph& graph, const Selected& selected, double factor, Edit& edit) {
  std::vector<std::vector<Interval>> all = selected.spans;
  for (std::size_t lane = 0; lane < all.size(); ++lane) {
    all[lane].insert(all[lane].end(), selected.calls[lane].begin(), selected.calls[lane].end());
    all[lane] = joined_spans(std::move(all[lane]));
    edit.scale_thread(lane, all[lane], factor);
  }
  const std::vector<std::vector<Interval>>& launching = factor == 0 ? all : selected.spans;
  auto named = selected.work.begin();
  auto worker = selected.workers.begin();
  for (const NodeId id : graph.all_nodes()) {
    const GraphNode& node = graph.nodes[id];
    const bool is_work = node.role == NodeRole::Work;
    if (!is_work && (node.role != NodeRole::Workers || graph.lane_of(id).thread)) continue;
    const Timeline& timeline = graph.run_of(id).timeline();
    double share = 0;
    if (named != selected.work.end() && *named == id) {
      share = 1;
      ++named;
    }
    if (worker != selected.workers.end() && worker->first == id) share = (worker++)->second;
    for (const Edge& edge : graph.edges_into(is_work ? node_before(id) : id)) {
      const std::size_t lane = graph.nodes[edge.from].lane;
      if (is_work && edge.kind == EdgeKind::Launch && !launching[lane].empty()) {
        const Nanos time = timeline.start(launch_of(timeline, node.event));
        if (covered_by(launching[lane], {time, time + 1}) > 0) share = 1;
      }
    }
    edit.scale(id, 1 - share + share * factor);
  }
}

}  // namespace warpsight
