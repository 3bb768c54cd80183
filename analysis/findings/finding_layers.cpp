#include <map>
#include <optional>
#include <utility>

#include "analysis/findings/sources.h"
#include "analysis/index/arguments.h"
#include "analysis/index/origin.h"
#include "analysis/index/walks.h"

namespace warpsight {
namespace {

// Time by where it was spent.
struct PlacedTime {
  std::map<ModuleId, Nanos> by_module;
  std::map<LineId, Nanos> by_line;
  Nanos total = 0;

  void add(const Place& place, Nanos time) {
    by_module[place.module] += time;
    by_line[place.line] += time;
    total += time;
  }
};

// A finding keeps only its largest cases, which may all be in a layer that holds little of it.
PlacedTime time_of_all_like(const Overview& overview, EventId example, Places& places) {
  const Timeline& timeline = *overview.run().timeline;
  const SymbolId symbol = timeline.events.symbol[example];
  const Nanos from = overview.focus.windows.empty() ? 0 : overview.focus.windows.front().begin;
  const bool on_gpu = !overview.gpus.empty();
  PlacedTime placed;
  for (const EventId event : events_on(timeline, on_gpu ? TrackRole::Stream : TrackRole::Host)) {
    const EventId named =
        on_gpu && !is_gpu_work(timeline.kind(example)) ? op_around(timeline, event) : event;
    if (named != kNoEvent && timeline.events.symbol[named] == symbol &&
        timeline.start(event) >= from && !timeline.has_flag(event, kUntimed))
      placed.add(places.of(event), timeline.duration(event));
  }
  return placed;
}

// The outermost ops of the steps, each counted as one.
PlacedTime calls_of_ops(const Overview& overview, Places& places) {
  const Timeline& timeline = *overview.run().timeline;
  PlacedTime placed;
  for (const EventId event : events_on(timeline, TrackRole::Host)) {
    const EventId parent = timeline.parent(event);
    if (timeline.kind(event) == Kind::Op &&
        (parent == kNoEvent || timeline.kind(parent) != Kind::Op) &&
        overview.focus.time_in(timeline.interval(event)) > 0)
      placed.add(places.of(event), 1);
  }
  return placed;
}

// The innermost layer that holds more than `least`. Where no one block does, a place in all of the
// blocks may: "blocks.*.attention".
std::string layer_with_most(const ModuleTree& tree, const PlacedTime& placed, Nanos least) {
  std::vector<std::pair<std::vector<ModuleId>, Nanos>> chains;
  chains.reserve(placed.by_module.size());
  for (const auto& [module, time] : placed.by_module)
    chains.emplace_back(tree.paths().down_to(module), time);
  std::optional<std::string> path;
  for (std::size_t depth = 0;; ++depth) {
    std::erase_if(chains, [depth](const auto& chain) { return chain.first.size() <= depth; });
    std::optional<ModuleName> found;
    for (const bool is_exact : {true, false}) {
      const auto name_of = [&](const auto& chain) {
        ModuleName name = tree.name(chain.first[depth]);
        name.name = tree.attribute(chain.first[depth]);
        if (!is_exact) name.name = with_any_number(name.name);
        return name;
      };
      std::map<std::string, Nanos> sums;
      for (const auto& chain : chains) {
        Nanos& sum = sums[name_of(chain).name];
        sum += chain.second;
        if (sum > least) found = name_of(chain);
      }
      if (!found) continue;
      std::erase_if(chains, [&](const auto& chain) { return name_of(chain).name != found->name; });
      break;
    }
    if (!found) return path.value_or("");
    // A whole path may be what a top-level module goes by.
    found->is_path = found->is_path && !path;
    path = module_path(path, *found);
  }
}

// The backward pass has no Python of its own, so its line is found only through its forward ops.
std::optional<SourceLine> line_with_most(const OriginFinder& finder, const PlacedTime& placed,
                                         Nanos least) {
  std::map<std::string, Nanos> sums;
  for (const auto& [line, time] : placed.by_line) {
    std::optional<SourceLine> own = finder.at({.line = line}).line;
    if (!own) continue;
    Nanos& sum = sums[full_text(*own)];
    sum += time;
    if (sum > least) return own;
  }
  return std::nullopt;
}

}  // namespace

void name_layers(Overview& overview) {
  if (!overview.run().timeline || overview.findings.empty()) return;
  OriginFinder finder(*overview.run().timeline);
  Places& places = finder.places();
  if (!places.marks().has_modules() && !places.marks().has_lines()) return;
  for (Finding& finding : overview.findings) {
    using enum FindingCode;
    const bool is_of_one_name = finding.code == DominantOp || finding.code == LowOccupancy;
    const bool is_of_calls = finding.code == SyncStall || finding.code == PageableCopy ||
                             finding.code == Allocator || finding.code == ExposedCommunication;
    const bool is_of_all_ops = finding.advice == kAdviceOnSmallOps;
    if (finding.events.empty() || !(is_of_one_name || is_of_calls || is_of_all_ops)) continue;
    PlacedTime placed;
    if (is_of_all_ops) {
      placed = calls_of_ops(overview, places);
    } else if (is_of_one_name) {
      placed = time_of_all_like(overview, finding.events[0], places);
    } else {
      for (const EventId event : finding.events) placed.add(places.of(event), 1);
    }
    // Of cases that are only a sample, all must agree.
    const Nanos least = is_of_calls ? placed.total - 1 : placed.total / 2;
    finding.layer = layer_with_most(places.modules(), placed, least);
    if (!is_of_calls && !finding.where) finding.where = line_with_most(finder, placed, least);
  }
}

}  // namespace warpsight
