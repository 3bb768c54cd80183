#include "analysis/compare/groups.h"

#include <algorithm>
#include <set>

#include "base/text.h"

namespace warpsight {
namespace {

using Sites = std::vector<const Site*>;

constexpr std::string_view kByPlace = "same place in the order";

bool all_share(const BothSides<Sites>& sites, Hash Site::*key) {
  const auto is_alike = [&](const Site* site) { return site->*key == sites[kBefore][0]->*key; };
  return std::ranges::all_of(sites[kBefore], is_alike) &&
         std::ranges::all_of(sites[kAfter], is_alike);
}

Sites distinct(Sites sites) {
  std::ranges::sort(sites, {}, &Site::key);
  const auto repeats = std::ranges::unique(sites, {}, &Site::key);
  sites.erase(repeats.begin(), repeats.end());
  return sites;
}

// The evidence that the kernels `few` do the work of `many`, or nothing.
std::string_view sign_of_fusion(const Sites& few, const Sites& many, bool is_one_op) {
  for (const Site* whole : few) {
    std::set<Hash> named;
    for (const Site* part : many) {
      if (whole->mentions(*part)) named.insert(part->op_key);
    }
    if (named.size() >= (whole->says_fused ? 1 : 2)) return "the kernel's name lists the ops";
  }
  if (std::ranges::any_of(few, &Site::says_fused)) return "the kernel's name says fused";
  const auto says_split = [](const Site* site) { return contains(site->words, "split"); };
  if (is_one_op && std::ranges::any_of(many, says_split) && std::ranges::none_of(few, says_split))
    return "a kernel's name says split";
  const auto extends_name = [&](const Site* part) { return contains(part->words, few[0]->words); };
  if (few.size() == 1 && std::ranges::all_of(many, extends_name))
    return "the parts bear the name of the whole";
  return {};
}

std::pair<Match, std::string_view> label(Basis basis, const BothSides<Sites>& sites) {
  if (basis == Basis::Name) {
    return {Match::Same,
            all_share(sites, &Site::name_key) ? kSameName.data() : "one name in two spellings"};
  }
  const bool has_op = !sites[kBefore][0]->op.empty();
  const bool is_one_op = has_op && all_share(sites, &Site::op_key);
  const bool is_one_family = all_share(sites, &Site::family_key);
  if (sites[kBefore].size() != sites[kAfter].size()) {
    const std::size_t few = sites[kAfter].size() < sites[kBefore].size() ? kAfter : kBefore;
    const std::string_view sign =
        is_one_family ? "one family of kernels"
                      : sign_of_fusion(distinct(sites[few]), distinct(sites[1 - few]), is_one_op);
    if (!sign.empty()) return {few == kAfter ? Match::Fused : Match::Split, sign};
  }
  if (is_one_family) return {Match::Variant, "same family"};
  if (basis == Basis::Mention) return {Match::Replaced, "the kernel's name has the op's"};
  if (is_one_op) return {Match::Replaced, "same op"};
  if (has_op && all_share(sites, &Site::outer_key)) return {Match::Replaced, "same outer op"};
  return {Match::Replaced, kByPlace};
}

}  // namespace

bool is_replacement(Basis basis, const BothSides<Sites>& sites) {
  return basis != Basis::Mention && label(basis, sites).first == Match::Replaced;
}

std::uint32_t Groups::group_with_key(Hash key) {
  const auto [known, is_new] = by_key_.try_emplace(key, groups_.size());
  if (is_new) groups_.emplace_back();
  return known->second;
}

Slot Groups::slot_in(std::uint32_t group, std::size_t side, const Site& site) {
  std::vector<Group::Member>& members = groups_[group].members[side];
  const auto [known, is_new] =
      member_by_key_.try_emplace(mix(mix(site.key, side), group), members.size());
  if (is_new)
    members.push_back({.site = site, .by_sample = std::vector<Group::Times>(sample_counts_[side])});
  return {group, known->second};
}

Slot Groups::own_slot(std::size_t side, const Site& site) {
  return slot_in(group_with_key(site.key), side, site);
}

BothSides<std::vector<Slot>> Groups::linked_slots(Basis basis, const BothSides<Sites>& sites) {
  Hash key = 0;
  for (const std::size_t side : kSides) {
    key = mix(key, side);
    for (const Site* site : distinct(sites[side])) key = mix(key, site->key);
  }
  const std::uint32_t index = group_with_key(key);
  if (Group& group = groups_[index]; group.reason.empty()) {
    std::tie(group.match, group.reason) = label(basis, sites);
    group.is_by_place = group.reason == kByPlace;
  }
  BothSides<std::vector<Slot>> slots;
  for (const std::size_t side : kSides) {
    for (const Site* site : sites[side]) slots[side].push_back(slot_in(index, side, *site));
  }
  return slots;
}

}  // namespace warpsight
