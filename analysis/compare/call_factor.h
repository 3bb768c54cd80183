#pragma once

#include <optional>
#include <string>

#include "analysis/compare/samples.h"

namespace warpsight {

// How many times as often the after side calls nearly everything that both sides call. A change to
// the code alters the calls of a few rows; more or less work alters them all alike.
struct CallFactor {
  double factor = 1;
  // A row that has that factor, and its calls in a mean run.
  std::string name;
  std::string short_name;
  Kind kind = Kind::Kernel;
  BothSides<double> calls{};
};

// A step is the mean steady one, for which all runs must have weights.
enum class CallsIn : std::uint8_t { Run, Step };

// The factor of kernels, or with none of ops. Empty if the sides share too little, or their rows
// disagree.
std::optional<CallFactor> call_factor(const Samples& samples, CallsIn where);

}  // namespace warpsight
