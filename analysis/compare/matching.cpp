#include "analysis/compare/matching.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "analysis/names/kernel_classes.h"
#include "analysis/steps/rounds.h"
#include "base/parallel.h"
#include "base/progress.h"

namespace warpsight {
namespace {

// The work limit: comparisons of two items in all, and for each item.
constexpr std::size_t kMostWork = 40'000'000;
constexpr std::size_t kNarrowestBand = 32;
constexpr std::size_t kWidestBand = 4096;

std::size_t band_for(std::size_t items) {
  return std::clamp(kMostWork / (items + 1), kNarrowestBand, kWidestBand);
}

struct RunPair {
  BothSides<const SteppedRun*> runs{};
  Positions samples{};
  BothSides<bool> counts{};  // False for a run that is here only because its side has fewer.
};

std::vector<RunPair> pair_runs(const Samples& samples) {
  std::vector<RunPair> pairs;
  for (std::size_t i = 0; i < std::max(samples[kBefore].size(), samples[kAfter].size()); ++i) {
    const Positions at = {i % samples[kBefore].size(), i % samples[kAfter].size()};
    const std::size_t ranks =
        std::max(samples[kBefore][at[kBefore]].size(), samples[kAfter][at[kAfter]].size());
    for (std::size_t rank = 0; rank < ranks; ++rank) {
      RunPair& pair = pairs.emplace_back(RunPair{.samples = at});
      for (const std::size_t side : kSides) {
        const Sample& sample = samples[side][at[side]];
        pair.runs[side] = &sample[rank % sample.size()];
        pair.counts[side] = i == at[side] && rank < sample.size();
      }
    }
  }
  return pairs;
}

BothSides<Steps> steps_to_align(const RunPair& pair) {
  const SteppedRun& before = *pair.runs[kBefore];
  const SteppedRun& after = *pair.runs[kAfter];
  if (!before.steps.all.empty() && !after.steps.all.empty()) return {before.steps, after.steps};
  BothSides<Steps> rounds = {Steps{.all = repeated_rounds(before.timeline())},
                             Steps{.all = repeated_rounds(after.timeline())}};
  // Unequal counts may be layers on one side and steps on the other.
  return rounds[kBefore].all.size() == rounds[kAfter].all.size() ? rounds : BothSides<Steps>();
}

// A kernel of no known class may stand for any.
bool has_several_classes(const BothSides<std::vector<const Site*>>& sites) {
  std::set<std::string_view> classes;
  for (const std::vector<const Site*>& side : sites) {
    for (const Site* site : side) classes.insert(site->kernel_class);
  }
  classes.erase(kOtherKernels);
  return classes.size() > 1;
}

bool lists(const RowChange& row, std::size_t side, const Site& site) {
  return std::ranges::any_of(row.members[side], [&](const RowChange::Member& member) {
    return *member.name == site.listed_as(row.is_of_ops);
  });
}

// Counts the items of two runs into groups.
class GroupCounter {
 public:
  GroupCounter(const BothSides<Sequence>& sequences, const RunPair& runs, Groups& groups)
      : sequences_(sequences), runs_(runs), groups_(groups) {
    for (const std::size_t side : kSides) {
      const Sequence& sequence = sequences[side];
      std::vector<std::size_t> counts(sequence.sites().size());
      for (const Item& item : sequence.items()) ++counts[item.site];
      for (std::size_t site = 0; site < counts.size(); ++site)
        uses_[sequence.sites()[site].key][side] += counts[site];
      own_slots_[side].resize(counts.size());
      group_of_item[side].resize(sequence.items().size());
    }
  }

  void add(const std::vector<StepPair>& pairs, std::size_t run_pairs, const std::stop_token& stop) {
    // Steps with the same two patterns are aligned once.
    std::map<BothSides<Hash>, std::vector<const StepPair*>> by_patterns;
    std::size_t items_to_align = 0;
    for (const StepPair& pair : pairs) {
      const BothSides<Hash> patterns = {segment(kBefore, pair).pattern,
                                        segment(kAfter, pair).pattern};
      std::vector<const StepPair*>& alike = by_patterns[patterns];
      if (alike.empty() && patterns[kBefore] != patterns[kAfter])
        items_to_align += std::max(items(kBefore, pair).size(), items(kAfter, pair).size());
      alike.push_back(&pair);
    }
    Linker linker(sequences_[kBefore], sequences_[kAfter], band_for(items_to_align * run_pairs));
    for (const auto& [patterns, alike] : by_patterns) {
      throw_if_stopped(stop);
      BothSides<Slots> slots = {Slots(items(kBefore, *alike[0]).size()),
                                Slots(items(kAfter, *alike[0]).size())};
      if (patterns[kBefore] != patterns[kAfter]) {
        for (const Link& link : linker.links(alike[0]->segments)) assign(link, *alike[0], slots);
      }
      for (const StepPair* pair : alike) {
        for (const std::size_t side : kSides) count(side, *pair, slots[side]);
      }
    }
  }

  BothSides<std::vector<std::uint32_t>> group_of_item;

 private:
  // By position in a segment. An item with none is compared with its own site.
  using Slots = std::vector<std::optional<Slot>>;

  const Sequence::Segment& segment(std::size_t side, const StepPair& pair) const {
    return sequences_[side].segments()[pair.segments[side]];
  }
  std::span<const Item> items(std::size_t side, const StepPair& pair) const {
    return sequences_[side].items_of(pair.segments[side]);
  }

  // Whether a side uses a site more often in a step than the other side does.
  bool has_surplus(std::size_t side, const Site& site) const {
    const Positions& uses = uses_.at(site.key);
    const auto steps = [&](std::size_t of) {
      return std::max<std::size_t>(1, sequences_[of].steps().size());
    };
    return uses[side] * steps(1 - side) > uses[1 - side] * steps(side);
  }

  // Work that only moved, as it does when threads interleave, has replaced nothing. So only sites
  // whose counts changed are linked, and by place alone only if one of them is new or gone.
  void assign(const Link& link, const StepPair& pair, BothSides<Slots>& slots) {
    BothSides<std::vector<const Site*>> sites;
    BothSides<std::vector<std::uint32_t>> positions;
    bool is_novel = false;
    for (const std::size_t side : kSides) {
      for (const std::uint32_t position : link.items[side]) {
        const Site& site = sequences_[side].site(items(side, pair)[position]);
        const auto is_of_its_kind = [&](std::uint32_t other) {
          const Site& opposite = sequences_[1 - side].site(items(1 - side, pair)[other]);
          return opposite.kind == site.kind || (!site.op.empty() && opposite.op_key == site.op_key);
        };
        // A copy that merely lies where a kernel was has not taken its work.
        const bool is_foreign = link.basis == Basis::Place && is_gpu_work(site.kind) &&
                                std::ranges::none_of(link.items[1 - side], is_of_its_kind);
        if (is_foreign || !has_surplus(side, site)) continue;
        is_novel |= uses_.at(site.key)[1 - side] == 0;
        sites[side].push_back(&site);
        positions[side].push_back(position);
      }
      if (sites[side].empty()) return;
    }
    if (link.basis == Basis::Place && !is_novel) return;
    if (!has_several_classes(sites) || !is_replacement(link.basis, sites))
      return join(link.basis, sites, positions, {}, slots);
    // Unless they were fused, kernels take only the work of their own class.
    std::set<std::string_view> classes;
    for (const Site* site : sites[kBefore]) classes.insert(site->kernel_class);
    for (const std::string_view each : classes) join(link.basis, sites, positions, each, slots);
  }

  // Only the sites of `only_class`, if one is given.
  void join(Basis basis, const BothSides<std::vector<const Site*>>& sites,
            const BothSides<std::vector<std::uint32_t>>& positions, std::string_view only_class,
            BothSides<Slots>& slots) {
    const auto is_taken = [only_class](const Site* site) {
      return only_class.empty() || site->kernel_class == only_class;
    };
    BothSides<std::vector<const Site*>> taken;
    for (const std::size_t side : kSides) {
      std::ranges::copy_if(sites[side], std::back_inserter(taken[side]), is_taken);
      if (taken[side].empty()) return;
    }
    const BothSides<std::vector<Slot>> linked = groups_.linked_slots(basis, taken);
    for (const std::size_t side : kSides) {
      auto slot = linked[side].begin();
      for (std::size_t i = 0; i < sites[side].size(); ++i) {
        if (is_taken(sites[side][i])) slots[side][positions[side][i]] = *slot++;
      }
    }
  }

  void count(std::size_t side, const StepPair& pair, const Slots& slots) {
    if (!pair.counts[side] || !runs_.counts[side]) return;
    const std::span<const Item> all = items(side, pair);
    const std::vector<double>& weights = runs_.runs[side]->weights;
    const std::size_t step = pair.segments[side] - 1;
    const double weight = step < weights.size() ? weights[step] : 0;
    for (std::size_t i = 0; i < all.size(); ++i) {
      const Item& item = all[i];
      std::optional<Slot>& own = own_slots_[side][item.site];
      if (!slots[i] && !own) own = groups_.own_slot(side, sequences_[side].site(item));
      const Slot slot = slots[i] ? *slots[i] : *own;
      Group::Member& member = groups_.member(side, slot);
      ++member.calls;
      member.dispatched_again += item.is_dispatched_again ? 1 : 0;
      member.op_calls += item.begins_op ? 1 : 0;
      Group::Times& times = member.by_sample[runs_.samples[side]];
      times.total += item.time;
      if (item.is_in_step) {
        times.per_step += weight * static_cast<double>(item.time);
        member.calls_in_step += weight;
      }
      group_of_item[side][segment(side, pair).begin + i] = slot.group;
    }
  }

  const BothSides<Sequence>& sequences_;
  const RunPair& runs_;
  Groups& groups_;
  std::unordered_map<Hash, Positions> uses_;
  BothSides<Slots> own_slots_;  // By site.
};

}  // namespace

Matching::Matching(const Samples& samples, Subject subject, const std::stop_token& stop)
    : subject_(subject) {
  for (const std::size_t side : kSides) {
    for (const SteppedRun* run : runs_of(samples[side])) runs_[side].push_back(run->analysed);
  }
  Groups groups({samples[kBefore].size(), samples[kAfter].size()});
  const std::vector<RunPair> pairs = pair_runs(samples);
  for (const RunPair& pair : pairs) {
    BothSides<Steps> steps = steps_to_align(pair);
    BothSides<Sequence> sequences;
    parallel_for(2, [&](std::size_t side) {
      sequences[side] = Sequence(pair.runs[side]->timeline(), subject, std::move(steps[side]));
    });
    std::vector<StepPair> step_pairs = pair_steps(sequences[kBefore], sequences[kAfter]);
    GroupCounter counter(sequences, pair, groups);
    counter.add(step_pairs, pairs.size(), stop);
    if (&pair != &pairs.front()) continue;
    steps_are_guessed_ =
        pair.runs[kBefore]->steps.all.empty() || pair.runs[kAfter]->steps.all.empty();
    group_of_item_ = std::move(counter.group_of_item);
    sequences_ = std::move(sequences);
    step_pairs_ = std::move(step_pairs);
  }
  groups_ = std::move(groups).take();
}

std::vector<Positions> Matching::paired_steps() const {
  std::vector<Positions> pairs;
  for (const StepPair& pair : step_pairs_) {
    const Positions at = {pair.segments[kBefore] - 1, pair.segments[kAfter] - 1};
    if (std::ranges::all_of(kSides,
                            [&](std::size_t side) { return at[side] < steps(side).size(); }))
      pairs.push_back(at);
  }
  std::ranges::sort(pairs);
  return pairs;
}

Interval Matching::span_of(std::size_t side, std::optional<Positions> steps) const {
  const Sequence& of = sequences_[side];
  if (!steps) return {0, of.timeline().wall};
  Interval span = of.steps()[(*steps)[side]].window;
  for (const Item& item : of.items_of((*steps)[side] + 1)) {
    if (!item.is_in_step) continue;
    span = {std::min(span.begin, of.timeline().start(item.event)),
            std::max(span.end, of.timeline().end(item.event))};
  }
  return span;
}

std::optional<Positions> Matching::typical_steps() const {
  std::vector<std::pair<Nanos, Positions>> whole;
  int best = 1;
  for (const Positions at : paired_steps()) {
    const Step& before = steps(kBefore)[at[kBefore]];
    const Step& after = steps(kAfter)[at[kAfter]];
    const int fitness = before.state == StepState::Partial || after.state == StepState::Partial ? 0
                        : !before.is_steady() || !after.is_steady()                             ? 1
                        : before.load != after.load                                             ? 2
                                                                                                : 3;
    if (fitness > best) whole.clear();
    best = std::max(best, fitness);
    if (fitness == best) whole.emplace_back(before.time() + after.time(), at);
  }
  if (whole.empty()) return std::nullopt;
  std::ranges::sort(whole);
  return whole[(whole.size() - 1) / 2].second;
}

std::vector<const Item*> Matching::items_of(std::size_t side, const RowChange& row) const {
  const Sequence& of = sequences_[side];
  std::vector<bool> is_listed;
  is_listed.reserve(of.sites().size());
  for (const Site& site : of.sites()) is_listed.push_back(lists(row, side, site));
  std::vector<const Item*> items;
  for (std::size_t i = 0; i < of.items().size(); ++i) {
    if (is_listed[of.items()[i].site] &&
        std::ranges::binary_search(row.groups, group_of_item_[side][i]))
      items.push_back(&of.items()[i]);
  }
  return items;
}

bool Matching::belongs_to(const Joined& joined, const RowChange& row) {
  return std::ranges::binary_search(row.groups, joined.group) &&
         (joined.is_drawn || !row.is_of_ops) && std::ranges::any_of(kSides, [&](std::size_t side) {
           return lists(row, side, *joined.sites[side]);
         });
}

const RowChange* Matching::row_with(std::size_t side, EventId event, const RowChanges& rows) const {
  const Sequence& of = sequences_[side];
  const auto item = std::ranges::find_if(
      of.items(), [event](const Item& each) { return each.event == event || each.op == event; });
  if (item == of.items().end()) return nullptr;
  const std::uint32_t group =
      group_of_item_[side][static_cast<std::size_t>(item - of.items().begin())];
  const auto row = std::ranges::find_if(rows, [&](const RowChange& each) {
    return (each.is_of_ops ? item->op : item->event) == event &&
           std::ranges::binary_search(each.groups, group) && lists(each, side, of.site(*item));
  });
  return row == rows.end() ? nullptr : &*row;
}

bool Matching::is_drawn(std::size_t side, const Item& item) const {
  if (subject_ == Subject::GpuWork) return true;
  const Timeline& timeline = sequences_[side].timeline();
  return item.op == item.event && !is_step_mark(timeline.name(item.event)) &&
         (timeline.kind(item.event) == Kind::Op || 2 * item.time >= timeline.duration(item.event));
}

std::vector<Matching::Joined> Matching::joined(std::optional<Positions> steps) const {
  // The window calls this on a click, so it aligns no more than takes a moment.
  constexpr std::size_t kMostItems = 50'000;
  std::vector<Positions> segments;
  if (steps) segments.push_back({(*steps)[kBefore] + 1, (*steps)[kAfter] + 1});
  for (const StepPair& pair : step_pairs_) {
    if (!steps && pair.counts[kBefore] && pair.counts[kAfter]) segments.push_back(pair.segments);
  }
  std::ranges::sort(segments);
  std::size_t items = 0;
  std::erase_if(segments, [&](Positions pair) {
    return std::exchange(items, items + sequences_[kBefore].items_of(pair[kBefore]).size()) >
           kMostItems;
  });
  Linker linker(sequences_[kBefore], sequences_[kAfter], band_for(4 * items));
  std::vector<Joined> all;
  for (const Positions pair : segments) {
    for (const Link& link : linker.links(pair)) {
      if (link.items[kBefore].empty() || link.items[kAfter].empty()) continue;
      Joined joined{{Interval{kMaxTime, 0}, Interval{kMaxTime, 0}}};
      BothSides<std::set<std::uint32_t>> groups;
      for (const std::size_t side : kSides) {
        const Sequence& of = sequences_[side];
        const Item& first = of.items_of(pair[side])[link.items[side][0]];
        joined.sites[side] = &of.site(first);
        joined.is_drawn = joined.is_drawn && is_drawn(side, first);
        for (const std::uint32_t position : link.items[side]) {
          const std::size_t item = of.segments()[pair[side]].begin + position;
          const Interval span = of.timeline().interval(of.items()[item].event);
          joined.spans[side] = {std::min(joined.spans[side].begin, span.begin),
                                std::max(joined.spans[side].end, span.end)};
          groups[side].insert(group_of_item_[side][item]);
        }
      }
      const auto shared = std::ranges::find_first_of(groups[kBefore], groups[kAfter]);
      if (shared == groups[kBefore].end() && link.basis == Basis::Place) continue;
      joined.group = shared == groups[kBefore].end() ? *groups[kAfter].begin() : *shared;
      all.push_back(joined);
    }
  }
  std::ranges::sort(all, {}, &Joined::spans);
  return all;
}

}  // namespace warpsight
