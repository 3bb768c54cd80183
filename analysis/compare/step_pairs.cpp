#include "analysis/compare/step_pairs.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

namespace warpsight {
namespace {

// With more kinds of step than this, they are too varied to group, and go by their order.
constexpr std::size_t kMostComparisons = 400;

// Steps with one structure.
struct StepPattern {
  Hash pattern = 0;
  std::size_t first = 0;  // The first such segment.
  std::set<std::size_t> unpaired;
  std::optional<std::size_t> partner;  // A segment of the other side.
  std::map<Hash, std::size_t> ops;     // How often each op, or kernel with no op, occurs.
};

std::vector<StepPattern> patterns_of(const Sequence& sequence) {
  std::vector<StepPattern> patterns;
  std::map<Hash, std::size_t> by_pattern;
  for (std::size_t segment = 1; segment <= sequence.steps().size(); ++segment) {
    const Hash pattern = sequence.segments()[segment].pattern;
    const auto [known, is_new] = by_pattern.try_emplace(pattern, patterns.size());
    if (is_new) patterns.push_back({pattern, segment});
    patterns[known->second].unpaired.insert(segment);
  }
  return patterns;
}

void count_ops(const Sequence& sequence, std::vector<StepPattern>& patterns) {
  for (StepPattern& each : patterns) {
    for (const Item& item : sequence.items_of(each.first)) {
      const Site& site = sequence.site(item);
      ++each.ops[site.op.empty() ? site.family_key : site.outer_key];
    }
  }
}

// From 0 for the same ops to 1 for none in common.
double distance(const StepPattern& a, const StepPattern& b) {
  std::size_t shared = 0;
  std::size_t all = 0;
  for (const auto& [op, count] : a.ops) {
    const auto other = b.ops.find(op);
    shared += other == b.ops.end() ? 0 : 2 * std::min(count, other->second);
    all += count;
  }
  for (const auto& [op, count] : b.ops) all += count;
  return all == 0 ? 0 : 1 - static_cast<double>(shared) / static_cast<double>(all);
}

void pair_in_order(std::size_t before_steps, std::size_t after_steps,
                   std::vector<StepPair>& pairs) {
  for (std::size_t step = 1; step <= std::max(before_steps, after_steps); ++step) {
    pairs.push_back({{std::min(step, before_steps), std::min(step, after_steps)},
                     {step <= before_steps, step <= after_steps}});
  }
}

void pair_by_structure(BothSides<std::vector<StepPattern>>& patterns,
                       std::vector<StepPair>& pairs) {
  struct Candidate {
    std::tuple<bool, double, std::size_t, Hash> order;  // The same when the sides are swapped.
    BothSides<StepPattern*> of;
  };
  std::vector<Candidate> candidates;
  for (StepPattern& a : patterns[kBefore]) {
    for (StepPattern& b : patterns[kAfter]) {
      const auto [first, last] = std::minmax(a.first, b.first);
      candidates.push_back(
          {{a.pattern != b.pattern, distance(a, b), last - first, a.pattern ^ b.pattern},
           {&a, &b}});
    }
  }
  std::ranges::sort(candidates, {}, &Candidate::order);
  for (const Candidate& candidate : candidates) {
    StepPattern& a = *candidate.of[kBefore];
    StepPattern& b = *candidate.of[kAfter];
    if (!a.partner) a.partner = b.first;
    if (!b.partner) b.partner = a.first;
    // A step stays at its position if it can, or one odd step would shift all that follow.
    std::erase_if(a.unpaired, [&](std::size_t segment) {
      if (b.unpaired.erase(segment) == 0) return false;
      pairs.push_back({{segment, segment}});
      return true;
    });
    while (!a.unpaired.empty() && !b.unpaired.empty()) {
      pairs.push_back({{*a.unpaired.begin(), *b.unpaired.begin()}});
      for (StepPattern* each : candidate.of) each->unpaired.erase(each->unpaired.begin());
    }
  }
  for (const std::size_t side : kSides) {
    for (StepPattern& each : patterns[side]) {
      for (const std::size_t segment : each.unpaired) {
        StepPair& pair = pairs.emplace_back();
        pair.segments[side] = segment;
        pair.segments[1 - side] = *each.partner;
        pair.counts[1 - side] = false;
      }
    }
  }
}

}  // namespace

std::vector<StepPair> pair_steps(const Sequence& before, const Sequence& after) {
  std::vector<StepPair> pairs = {{{0, 0}}};
  if (before.steps().empty()) return pairs;
  BothSides<std::vector<StepPattern>> patterns = {patterns_of(before), patterns_of(after)};
  if (patterns[kBefore].size() * patterns[kAfter].size() > kMostComparisons) {
    pair_in_order(before.steps().size(), after.steps().size(), pairs);
  } else {
    count_ops(before, patterns[kBefore]);
    count_ops(after, patterns[kAfter]);
    pair_by_structure(patterns, pairs);
  }
  pairs.push_back({{before.segments().size() - 1, after.segments().size() - 1}});
  return pairs;
}

}  // namespace warpsight
