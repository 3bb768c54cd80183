#include "collector/record/turn_sample.h"

#include <algorithm>
#include <cmath>

#include "base/statistics.h"

namespace warpsight::collector {
namespace {

constexpr std::size_t kFewestTurns = 6;
// The step times themselves are reported too, so steps that differ on both sides alike count.
constexpr double kErrorOfStepTime = 0.01;

// Turns that are taken side by side differ by up to this much by themselves.
constexpr double kLeastToStandOut = 0.1;

std::vector<Nanos> steps_in(const TurnTimes& turns, Turn::Use use) {
  std::vector<Nanos> steps;
  for (const TurnTime& turn : turns) {
    if (turn.use == use) steps.push_back(turn.time / turn.steps);
  }
  return steps;
}

}  // namespace

void TurnSpread::add_pair(const TurnTimes& before, const TurnTimes& after) {
  const std::array steps = {steps_in(before, Turn::Use::Timed), steps_in(after, Turn::Use::Timed)};
  if (steps[0].empty() || steps[0].size() != steps[1].size()) return;
  const std::array means = {*mean_of(steps[0]), *mean_of(steps[1])};
  for (std::size_t i = 0; i < steps[0].size(); ++i) {
    std::array<double, 2> off{};
    for (std::size_t side = 0; side < 2; ++side) {
      off[side] = share_of(steps[side][i], means[side]) - 1;
      of_side_[side] += off[side] * off[side];
    }
    of_change_ += std::pow(off[1] - off[0], 2);
  }
  freedom_ += static_cast<double>(steps[0].size() - 1);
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

std::vector<Turn> sample_of(std::vector<Turn> turns, const TurnSpread& spread, double error,
                            std::mt19937_64& random) {
  auto left = static_cast<std::size_t>(std::ranges::count(turns, Turn::Use::Timed, &Turn::use));
  std::size_t wanted = spread.turns_needed(left, error);
  if (wanted > left * 2 / 3) return turns;
  for (Turn& turn : turns) {
    if (turn.use != Turn::Use::Timed) continue;
    // Selection sampling, which gives each turn the same chance.
    if (random() % left < wanted) {
      --wanted;
    } else {
      turn.use = Turn::Use::SideBySide;
    }
    --left;
  }
  return turns;
}

Nanos time_of_all(const TurnTimes& turns, double error) {
  const double limit = std::max(kLeastToStandOut, error * static_cast<double>(turns.size()));
  const Nanos alone = median_of(steps_in(turns, Turn::Use::Timed));
  const Nanos side_by_side = median_of(steps_in(turns, Turn::Use::SideBySide));
  std::int64_t steps = 0;
  std::int64_t sampled_steps = 0;
  Nanos sampled = 0;
  Nanos excess = 0;
  for (const TurnTime& turn : turns) {
    const bool is_timed = turn.use == Turn::Use::Timed;
    const Nanos usual = (is_timed ? alone : side_by_side) * turn.steps;
    const bool stands_out = std::abs(share_of(turn.time - usual, usual)) > limit;
    if (stands_out) excess += turn.time - usual;
    steps += turn.steps;
    if (!is_timed) continue;
    sampled_steps += turn.steps;
    sampled += stands_out ? usual : turn.time;
  }
  return saturated(static_cast<double>(sampled) * share_of(steps, sampled_steps)) + excess;
}

}  // namespace warpsight::collector
