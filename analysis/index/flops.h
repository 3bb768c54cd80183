#pragma once

#include <cstdint>
#include <optional>
#include <unordered_map>
#include <vector>

#include "storage/model/timeline.h"

namespace warpsight {

// Counts the floating-point operations of matrix products, convolutions and attention from their
// input shapes. docs/reference/kernels.md has the formulas.
class FlopCounter {
 public:
  explicit FlopCounter(const Timeline& timeline);

  bool has_formula(EventId op) const {
    return formula_[index_of(timeline_.events.symbol[op])] != kNoFormula;
  }
  // Empty if there is no formula, or the trace lacks a shape or a setting that it needs.
  std::optional<double> of(EventId op);

 private:
  static constexpr std::uint8_t kNoFormula = 0xFF;

  const Timeline& timeline_;
  std::vector<std::uint8_t> formula_;                               // By symbol.
  std::unordered_map<std::uint64_t, std::optional<double>> known_;  // By formula and argument set.
};

}  // namespace warpsight
