#include "analysis/compare/links.h"

#include <algorithm>
#include <utility>

#include "analysis/index/arguments.h"

namespace warpsight {
namespace {

constexpr std::size_t kMostKnownBases = std::size_t{1} << 24;
// Likeness by Basis. Duration never counts, since it is what is being compared.
constexpr std::array kLikeness = {0, 0, 2, 3, 4, 8, 10};

Basis basis_between(const Site& a, const Site& b) {
  if (a.name_key == b.name_key || a.spelling_key == b.spelling_key) return Basis::Name;
  if (a.family_key == b.family_key) return Basis::Family;
  if ((a.says_fused && a.mentions(b)) || (b.says_fused && b.mentions(a))) return Basis::Mention;
  if (a.op.empty()) return Basis::None;
  return a.op_key == b.op_key         ? Basis::Op
         : a.outer_key == b.outer_key ? Basis::OuterOp
                                      : Basis::None;
}

bool is_by_op(Basis basis) {
  return basis == Basis::Op || basis == Basis::OuterOp;
}

// What tells apart items of one site.
struct ItemContext {
  Hash op = 0;
  Hash scope = 0;  // The ranges around it, such as "layer 7".
  Hash shapes = 0;
  Kind kind = Kind::Other;
  bool leads_call = false;  // It is the first of its kind in its op's call.
};

std::vector<ItemContext> contexts_of(const Sequence& sequence, std::span<const Item> items) {
  constexpr int kMostScopes = 48;
  const Timeline& timeline = sequence.timeline();
  const std::hash<std::string_view> hash_of;
  ByArgumentSet<Hash> shapes(timeline);
  std::vector<ItemContext> contexts;
  contexts.reserve(items.size());
  std::array<EventId, kKinds.size()> last_call{};
  last_call.fill(kNoEvent);
  for (const Item& item : items) {
    ItemContext& context = contexts.emplace_back();
    context.op = sequence.site(item).op_key;
    context.kind = sequence.site(item).kind;
    context.leads_call = item.op != std::exchange(last_call[index_of(context.kind)], item.op);
    EventId around = item.op;
    for (int i = 0; i < kMostScopes && around != kNoEvent; ++i, around = timeline.parent(around)) {
      if (timeline.kind(around) == Kind::Range && !is_step_mark(timeline.name(around)))
        context.scope = mix(context.scope, hash_of(timeline.name(around)));
    }
    if (item.op == kNoEvent) continue;
    context.shapes = shapes.of(item.op, [&](EventId op) {
      return hash_of(read_args<InputArgs>(timeline, op).shapes.text);
    });
  }
  return contexts;
}

// Turns pairs of items into links, by giving the items between the pairs their places.
class LinkBuilder {
 public:
  LinkBuilder(BothSides<const Sequence*> sequences, Positions segments)
      : sequences_(sequences),
        items_{sequences[kBefore]->items_of(segments[kBefore]),
               sequences[kAfter]->items_of(segments[kAfter])} {}

  void add_pair(Positions at, Basis basis) {
    if (!continues_last(at, basis)) links_.push_back({basis});
    const Pair pair{at, links_.size() - 1};
    place_items_up_to(at, pair);
    for (const std::size_t side : kSides) put(links_[pair.link], side, at[side]);
    next_ = {at[kBefore] + 1, at[kAfter] + 1};
    last_ = pair;
  }

  std::vector<Link> finish() && {
    place_items_up_to({items_[kBefore].size(), items_[kAfter].size()}, std::nullopt);
    return std::move(links_);
  }

 private:
  struct Pair {
    Positions at;
    std::size_t link = 0;
  };

  static void put(Link& link, std::size_t side, std::size_t position) {
    link.items[side].push_back(static_cast<std::uint32_t>(position));
  }
  const Site& site(std::size_t side, std::size_t position) const {
    return sequences_[side]->site(items_[side][position]);
  }
  bool share_a_call(std::size_t side, std::size_t a, std::size_t b) const {
    const EventId call = items_[side][a].outer_op;
    return call != kNoEvent && call == items_[side][b].outer_op;
  }

  // Which of an op's old kernels became which new one is unknown, so they make one link.
  bool continues_last(Positions at, Basis basis) const {
    return last_ && is_by_op(basis) && is_by_op(links_[last_->link].basis) &&
           last_->link + 1 == links_.size() && std::ranges::all_of(kSides, [&](std::size_t side) {
             return share_a_call(side, at[side], last_->at[side]);
           });
  }

  bool joins(std::size_t side, std::size_t position, const Pair& pair) const {
    const Site& own = site(side, position);
    const Site& opposite = site(1 - side, pair.at[1 - side]);
    const Basis basis = links_[pair.link].basis;
    if (basis == Basis::Name) return false;
    if (basis == Basis::Mention && opposite.says_fused && opposite.mentions(own)) return true;
    if (basis != Basis::Family) return share_a_call(side, position, pair.at[side]);
    return own.kind == opposite.kind &&
           (own.family_key == opposite.family_key || share_a_call(side, position, pair.at[side]));
  }

  // A new kernel that calls itself fused has taken the work that vanished beside it.
  bool is_absorbed(std::size_t side, std::size_t position, const Pair& pair) const {
    const Site& opposite = site(1 - side, pair.at[1 - side]);
    return opposite.says_fused && links_[pair.link].basis < Basis::Family &&
           site(side, position).kind == opposite.kind;
  }

  // An item of an op that is matched is that op's own change, whatever lies beside it.
  bool is_inside_match(std::size_t side, std::size_t position, const Pair& pair) const {
    return site(side, position).op_kind == Kind::Op && share_a_call(side, position, pair.at[side]);
  }

  // The link that an item between two pairs belongs to, if either has a claim on it.
  std::optional<std::size_t> claim_on(std::size_t side, std::size_t position, bool has_rivals,
                                      const std::optional<Pair>& following) const {
    for (const std::optional<Pair>& pair : {following, last_}) {
      if (pair && joins(side, position, *pair)) return pair->link;
    }
    for (const std::optional<Pair>& pair : {last_, following}) {
      if (pair && !has_rivals && is_absorbed(side, position, *pair)) return pair->link;
    }
    return std::nullopt;
  }

  void place_items_up_to(Positions end, const std::optional<Pair>& following) {
    Link rest{Basis::Place};
    for (const std::size_t side : kSides) {
      const bool has_rivals = next_[1 - side] < end[1 - side];
      for (std::size_t at = next_[side]; at < end[side]; ++at) {
        if (const std::optional<std::size_t> link = claim_on(side, at, has_rivals, following)) {
          put(links_[*link], side, at);
        } else if ((following && is_inside_match(side, at, *following)) ||
                   (last_ && is_inside_match(side, at, *last_))) {
          put(links_.emplace_back(), side, at);
        } else {
          put(rest, side, at);
        }
      }
    }
    if (!rest.items[kBefore].empty() || !rest.items[kAfter].empty())
      links_.push_back(std::move(rest));
  }

  BothSides<const Sequence*> sequences_;
  BothSides<std::span<const Item>> items_;
  std::vector<Link> links_;
  Positions next_{};
  std::optional<Pair> last_;
};

}  // namespace

Linker::Linker(const Sequence& before, const Sequence& after, std::size_t band)
    : sequences_{&before, &after}, band_(band) {}

Basis Linker::basis_of(std::uint32_t before_site, std::uint32_t after_site) {
  const std::vector<Site>& before = sequences_[kBefore]->sites();
  const std::vector<Site>& after = sequences_[kAfter]->sites();
  if (known_bases_.empty()) return basis_between(before[before_site], after[after_site]);
  std::uint8_t& known = known_bases_[before_site * after.size() + after_site];
  if (known == 0) {
    known = static_cast<std::uint8_t>(
        index_of(basis_between(before[before_site], after[after_site])) + 1);
  }
  return id_at<Basis>(known - 1U);
}

std::vector<Positions> Linker::pairs(Positions segments) {
  const std::size_t site_pairs =
      sequences_[kBefore]->sites().size() * sequences_[kAfter]->sites().size();
  if (site_pairs <= kMostKnownBases) known_bases_.resize(site_pairs);
  BothSides<std::span<const Item>> items;
  BothSides<std::vector<ItemContext>> contexts;
  BothSides<std::vector<Hash>> keys;
  for (const std::size_t side : kSides) {
    items[side] = sequences_[side]->items_of(segments[side]);
    contexts[side] = contexts_of(*sequences_[side], items[side]);
    for (std::size_t i = 0; i < items[side].size(); ++i)
      keys[side].push_back(
          mix(sequences_[side]->site(items[side][i]).key, contexts[side][i].scope));
  }
  // Ties are broken in an order that does not depend on which side is before.
  const bool swaps = keys[kAfter] < keys[kBefore];
  const auto likeness = [&](std::size_t i, std::size_t j) {
    if (swaps) std::swap(i, j);
    const Basis basis = basis_of(items[kBefore][i].site, items[kAfter][j].site);
    const int base = kLikeness[index_of(basis)];
    const ItemContext& a = contexts[kBefore][i];
    const ItemContext& b = contexts[kAfter][j];
    // Or the second kernel of one call could take the next call's first.
    const bool splits_calls = is_by_op(basis) && (a.kind != b.kind || a.leads_call != b.leads_call);
    if (base == 0 || splits_calls) return 0;
    return base + (a.op == b.op ? 2 : 0) + (a.scope == b.scope ? 2 : 0) +
           (a.shapes == b.shapes ? 1 : 0) + (a.kind == b.kind ? 1 : 0);
  };
  if (swaps) std::swap(keys[kBefore], keys[kAfter]);
  std::vector<Positions> found = align({keys[kBefore], keys[kAfter]}, likeness, band_);
  if (swaps) {
    for (Positions& pair : found) std::swap(pair[kBefore], pair[kAfter]);
  }
  return found;
}

std::vector<Link> Linker::links(Positions segments) {
  const std::span<const Item> before = sequences_[kBefore]->items_of(segments[kBefore]);
  const std::span<const Item> after = sequences_[kAfter]->items_of(segments[kAfter]);
  LinkBuilder builder(sequences_, segments);
  for (const Positions pair : pairs(segments))
    builder.add_pair(pair, basis_of(before[pair[kBefore]].site, after[pair[kAfter]].site));
  return std::move(builder).finish();
}

}  // namespace warpsight
