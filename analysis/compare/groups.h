#pragma once

#include <unordered_map>
#include <vector>

#include "analysis/compare/links.h"

namespace warpsight {

// All the links of one kind, over all steps and runs: these kernels of these ops became those.
struct Group {
  struct Times {
    Nanos total = 0;
    double per_step = 0;  // In a steady step.
  };
  struct Member {
    SiteName site;
    // Summed over the samples.
    std::int64_t calls = 0;
    std::int64_t dispatched_again = 0;  // Of `calls`. The op table does not count them.
    std::int64_t op_calls = 0;
    double calls_in_step = 0;  // Of `calls`, in a steady step.
    std::vector<Times> by_sample;
  };

  Match match = Match::Same;
  std::string_view reason;   // Empty for a site that is compared with itself.
  bool is_by_place = false;  // Nothing else speaks for the match.
  BothSides<std::vector<Member>> members;
};

// Whether a link has no better evidence than a shared op or place.
bool is_replacement(Basis basis, const BothSides<std::vector<const Site*>>& sites);

// Where an item's time is counted.
struct Slot {
  std::uint32_t group = 0;
  std::uint32_t member = 0;
};

class Groups {
 public:
  explicit Groups(Positions sample_counts) : sample_counts_(sample_counts) {}

  // The slot in the group that compares a site with itself.
  Slot own_slot(std::size_t side, const Site& site);
  // A slot for each site, in the group of the sites that a link joins.
  BothSides<std::vector<Slot>> linked_slots(Basis basis,
                                            const BothSides<std::vector<const Site*>>& sites);

  Group::Member& member(std::size_t side, Slot slot) {
    return groups_[slot.group].members[side][slot.member];
  }
  std::vector<Group> take() && { return std::move(groups_); }

 private:
  std::uint32_t group_with_key(Hash key);
  Slot slot_in(std::uint32_t group, std::size_t side, const Site& site);

  Positions sample_counts_;
  std::vector<Group> groups_;
  std::unordered_map<Hash, std::uint32_t> by_key_;
  std::unordered_map<Hash, std::uint32_t> member_by_key_;
};

}  // namespace warpsight
