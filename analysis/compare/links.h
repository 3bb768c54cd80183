#pragma once

#include <cstdint>
#include <vector>

#include "analysis/compare/align.h"

namespace warpsight {

// Why items were put together, the weakest reason first.
enum class Basis : std::uint8_t {
  None,
  Place,    // They lie between the same two matches.
  Mention,  // A fused kernel's name has the other's op in it.
  OuterOp,
  Op,
  Family,
  Name,
};

// Items that stand for each other, by their positions in two segments. One side may be empty.
struct Link {
  Basis basis = Basis::None;
  BothSides<std::vector<std::uint32_t>> items;
};

// Finds what became of each item of one segment in another.
class Linker {
 public:
  Linker(const Sequence& before, const Sequence& after, std::size_t band);

  // Every item of the two segments is in exactly one link. Swapping the sides swaps the result.
  std::vector<Link> links(Positions segments);

 private:
  Basis basis_of(std::uint32_t before_site, std::uint32_t after_site);
  std::vector<Positions> pairs(Positions segments);

  BothSides<const Sequence*> sequences_;
  std::size_t band_;
  std::vector<std::uint8_t> known_bases_;  // By pair of sites: the Basis plus one, or 0.
};

}  // namespace warpsight
