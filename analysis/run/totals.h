#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "analysis/tables/op_table.h"

namespace warpsight {

// The headline figures of a run. docs/reference/numbers.md defines them.
struct Totals {
  struct OfKind {
    std::optional<std::int64_t> count = 0;
    MaybeNanos time = 0;
  };

  std::int64_t events = 0;
  MaybeNanos wall;
  MaybeNanos gpu_time;
  MaybeNanos gpu_busy;
  MaybeNanos cpu_self;
  std::array<OfKind, kKinds.size()> kinds;

  const OfKind& of(Kind kind) const { return kinds[index_of(kind)]; }
};

// `table` is the whole op table of `run`.
Totals totals_of(const Run& run, const OpTable& table);

}  // namespace warpsight
