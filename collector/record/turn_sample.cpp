#include "collector/record/turn_sample.h"

#include <algorithm>
#include <cmath>

#include "base/statistics.h"

namespace warpsight::collector {
namespace {

constexpr std::size_t kFewestTurns = 6;
// The step times themselves are reported too, so steps that differ on both sides alike count.
constexpr double kErrorOfStepTime = 0.01;

}  // namespace

void TurnSpread::add_pair(const std::vector<TurnTimes>& turns) {
  if (turns.empty()) return;
  TurnTimes sum{};
  for (const TurnTimes& turn : turns) sum = {sum[0] + turn[0], sum[1] + turn[1]};
  for (const TurnTimes& turn : turns) {
    std::array<double, 2> off{};
    for (std::size_t side = 0; side < 2; ++side) {
      off[side] = share_of(turn[side] * std::ssize(turns), sum[side]) - 1;
      of_side_[side] += off[side] * off[side];
    }
    of_change_ += std::pow(off[1] - off[0], 2);
  }
  freedom_ += static_cast<double>(turns.size() - 1);
}

std::size_t TurnSpread::turns_needed(std::size_t all, double error) const {
  if (freedom_ == 0 || error <= 0) return all;
  // The mean of k values drawn from N has the variance s²(1/k − 1/N).
  const double from_endless = std::max(of_change_ / std::pow(error, 2),
                                       std::ranges::max(of_side_) / std::pow(kErrorOfStepTime, 2)) /
                              freedom_;
  const auto count = static_cast<double>(all);
  const double needed = all == 0 ? 0 : std::ceil(from_endless * count / (from_endless + count));
  return std::min(all, std::max(kFewestTurns, static_cast<std::size_t>(needed)));
}

std::vector<Turn> sample_of(const std::vector<Turn>& turns, const TurnSpread& spread, double error,
                            std::mt19937_64& random) {
  auto left = static_cast<std::size_t>(std::ranges::count(turns, Turn::Use::Timed, &Turn::use));
  std::size_t wanted = spread.turns_needed(left, error);
  if (wanted > left * 2 / 3) return turns;
  std::vector<Turn> sample;
  for (Turn turn : turns) {
    if (turn.use == Turn::Use::Timed) {
      // Selection sampling, which gives each turn the same chance.
      if (random() % left < wanted) {
        --wanted;
      } else {
        turn.use = Turn::Use::SideBySide;
      }
      --left;
    }
    if (turn.use == Turn::Use::SideBySide && !sample.empty() && sample.back().use == turn.use)
      sample.pop_back();
    sample.push_back(turn);
  }
  return sample;
}

}  // namespace warpsight::collector
