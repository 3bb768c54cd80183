#pragma once

#include <functional>
#include <span>
#include <vector>

#include "analysis/compare/groups.h"

// Which members of a Matching's groups make up each row.
namespace warpsight {

struct PlacedMember {
  const Group* group = nullptr;
  const Group::Member* member = nullptr;
  std::size_t side = kBefore;
};

// In the order of their groups, and within one, of their sides.
using Members = std::span<const PlacedMember>;
using VisitRow = std::function<void(Members)>;

// Those that have calls.
std::vector<PlacedMember> members_of(const std::vector<Group>& groups);

// Visits a row for each of the keys, which are those of the members.
void for_each_row(Members members, const std::vector<Hash>& keys, const VisitRow& visit);

// Visits a row for each kernel or op, as `key` tells them apart. Those that only one side has are
// joined where one took the work of another. So a kernel that gave way to several is one row, and
// its figures do not depend on which took which call.
void for_each_row(Members members, Hash SiteName::*key, const VisitRow& visit);

// The group that joins different kernels or ops and has the most time among the members, or null.
const Group* main_link(Members members, Hash SiteName::*key);

}  // namespace warpsight
