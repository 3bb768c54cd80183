#pragma once

#include <array>
#include <random>
#include <vector>

#include "collector/record/turn_plan.h"

// Each process has its own offset in speed, which no number of steps averages out. So where turns
// are much alike, it pays to time only a sample of them, and to spend the time on more pairs.
namespace warpsight::collector {

// What one side took for one turn.
struct TurnTime {
  Turn::Use use = Turn::Use::Timed;
  std::uint32_t steps = 1;
  Nanos time = 0;  // Without its waits for a core.
};
using TurnTimes = std::vector<TurnTime>;

// How much the timed turns within a pair differ, over all pairs so far.
class TurnSpread {
 public:
  void add_pair(const TurnTimes& before, const TurnTimes& after);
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
std::vector<Turn> sample_of(std::vector<Turn> turns, const TurnSpread& spread, double error,
                            std::mt19937_64& random);

// What all of `turns` would have taken alone. The timed ones give the usual step. A turn of either
// use that is so far from its like as to move the sum by `error` counts once, with its own time.
Nanos time_of_all(const TurnTimes& turns, double error);

}  // namespace warpsight::collector
