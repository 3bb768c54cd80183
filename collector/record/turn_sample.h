#pragma once

#include <array>
#include <random>
#include <vector>

#include "collector/record/turn_plan.h"

// Each process has its own offset in speed, which no number of steps averages out. So where turns
// are much alike, it pays to time only a sample of them, and to spend the time on more pairs.
namespace warpsight::collector {

// A step's mean time in one turn, by side.
using TurnTimes = std::array<Nanos, 2>;

// How much the turns within a pair differ, over all pairs so far.
class TurnSpread {
 public:
  void add_pair(const std::vector<TurnTimes>& turns);
  // How many of `all` turns give their change with a standard error of `error` at most.
  std::size_t turns_needed(std::size_t all, double error) const;

 private:
  // Sums of squares, in shares of the mean of a pair.
  double of_change_ = 0;
  std::array<double, 2> of_side_{};
  double freedom_ = 0;
};

// `turns`, with as many of the timed ones as `spread` asks for left as they are, chosen at random.
// The others are run side by side. If that would save little, all stay.
std::vector<Turn> sample_of(const std::vector<Turn>& turns, const TurnSpread& spread, double error,
                            std::mt19937_64& random);

}  // namespace warpsight::collector
