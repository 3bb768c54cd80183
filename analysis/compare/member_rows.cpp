#include "analysis/compare/member_rows.h"

#include <algorithm>
#include <map>
#include <numeric>

namespace warpsight {
namespace {

// A piece is the members that are of one group.
template <class Visit>
void for_each_piece(Members members, const Visit& visit) {
  while (!members.empty()) {
    std::size_t size = 1;
    while (size < members.size() && members[size].group == members[0].group) ++size;
    visit(members.first(size));
    members = members.subspan(size);
  }
}

// Each once, in ascending order.
BothSides<std::vector<Hash>> keys_by_side(Members members, Hash SiteName::*key) {
  BothSides<std::vector<Hash>> keys;
  for (const PlacedMember& each : members) keys[each.side].push_back(each.member->site.*key);
  for (std::vector<Hash>& side : keys) {
    std::ranges::sort(side);
    side.erase(std::ranges::unique(side).begin(), side.end());
  }
  return keys;
}

bool has_both_sides(Members piece) {
  return piece.front().side != piece.back().side;
}

class Replacements {
 public:
  Replacements(Members members, Hash SiteName::*key)
      : key_(key), keys_(keys_by_side(members, key)) {
    for_each_piece(members, [this](Members piece) {
      const std::vector<Hash> keys = joined_by(piece);
      for (const Hash each : keys) {
        if (root_of(each) != root_of(keys[0])) joined_to_[root_of(each)] = root_of(keys[0]);
      }
    });
  }

  // What has no part in a replacement goes by its own name.
  std::vector<Hash> row_keys(Members members) {
    std::vector<Hash> rows;
    rows.reserve(members.size());
    for_each_piece(members, [&](Members piece) {
      const std::vector<Hash> keys = joined_by(piece);
      for (const PlacedMember& each : piece)
        rows.push_back(root_of(keys.empty() ? each.member->site.*key_ : keys[0]));
    });
    return rows;
  }

 private:
  // The keys of a piece that only one side has, if the piece is a reason to make them one row.
  std::vector<Hash> joined_by(Members piece) const {
    std::vector<Hash> keys;
    for (const PlacedMember& each : piece) {
      if (!std::ranges::binary_search(keys_[1 - each.side], each.member->site.*key_))
        keys.push_back(each.member->site.*key_);
    }
    if (keys.empty() || !has_both_sides(piece)) return {};
    // Several things that merely lie in one place are too weak a reason to take calls from their
    // rows.
    const auto [before, after] = keys_by_side(piece, key_);
    const bool is_one_for_one = before.size() == 1 && after.size() == 1;
    const bool all_are_new = keys.size() == piece.size();
    if (piece[0].group->is_by_place && !is_one_for_one && !all_are_new) keys.clear();
    return keys;
  }
  Hash root_of(Hash key) {
    Hash root = key;
    for (auto next = joined_to_.find(root); next != joined_to_.end(); next = joined_to_.find(root))
      root = next->second;
    if (root != key) joined_to_[key] = root;
    return root;
  }

  Hash SiteName::*key_;
  BothSides<std::vector<Hash>> keys_;
  std::map<Hash, Hash> joined_to_;
};

}  // namespace

std::vector<PlacedMember> members_of(const std::vector<Group>& groups) {
  std::vector<PlacedMember> members;
  for (const Group& group : groups) {
    for (const std::size_t side : kSides) {
      for (const Group::Member& member : group.members[side]) {
        if (member.calls > 0) members.push_back({&group, &member, side});
      }
    }
  }
  return members;
}

void for_each_row(Members members, const std::vector<Hash>& keys, const VisitRow& visit) {
  std::vector<std::uint32_t> order(members.size());
  std::iota(order.begin(), order.end(), 0U);
  std::ranges::stable_sort(order, {}, [&](std::uint32_t at) { return keys[at]; });
  std::vector<PlacedMember> row;
  for (std::size_t i = 0; i < order.size(); ++i) {
    row.push_back(members[order[i]]);
    if (i + 1 < order.size() && keys[order[i + 1]] == keys[order[i]]) continue;
    visit(row);
    row.clear();
  }
}

void for_each_row(Members members, Hash SiteName::*key, const VisitRow& visit) {
  const std::vector<Hash> keys = Replacements(members, key).row_keys(members);
  for_each_row(members, keys, visit);
}

const Group* main_link(Members members, Hash SiteName::*key) {
  const Group* largest = nullptr;
  Nanos most = 0;
  for_each_piece(members, [&](Members piece) {
    const auto [before, after] = keys_by_side(piece, key);
    if (!has_both_sides(piece) || before == after) return;
    Nanos time = 0;
    for (const PlacedMember& each : piece) {
      for (const Group::Times& times : each.member->by_sample) time += times.total;
    }
    if (largest != nullptr && time <= most) return;
    largest = piece[0].group;
    most = time;
  });
  return largest;
}

}  // namespace warpsight
