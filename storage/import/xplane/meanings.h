#pragma once

#include <optional>
#include <vector>

#include "storage/build/gpu_builder.h"
#include "storage/import/xplane/plane.h"

namespace warpsight::xplane {

// Where an event lies.
struct Place {
  const Plane& plane;
  const Line& line;
  MaybeInteger device;  // Empty on the host.
};

// What an event's metadata and the names of its stats say about it.
struct Meaning {
  SymbolId symbol{};
  Kind kind = Kind::Other;
  ArgSetId args = kEmptyArgSet;
  std::optional<SymbolId> hlo_op;  // Of work on a GPU.
  // Positions in the event's stats.
  std::optional<std::size_t> correlation;
  std::optional<std::size_t> step;
  std::optional<std::size_t> group;
};

// The arguments have a place for the correlation id first, if there is one, and then for each other
// integer among `stats`.
Meaning meaning_of(const Place& place, std::uint64_t metadata_id, const std::vector<Stat>& stats,
                   RunBuilder& builder);

}  // namespace warpsight::xplane
