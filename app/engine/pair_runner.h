#pragma once

#include <array>
#include <chrono>
#include <exception>
#include <memory>
#include <random>

#include "analysis/compare/pair_facts.h"
#include "app/engine/record_sides.h"
#include "collector/record/turn_sample.h"

namespace warpsight {

// Thrown when the time limit that the user gave has passed.
struct OutOfTime : Error {
  using Error::Error;
};

struct SideFailure {
  std::size_t side = 0;
  std::string what;  // "exited with status 7"
};

// Runs the two sides of a comparison against each other, in the best way that they allow.
class PairRunner {
 public:
  // `earlier` is of the last pair in the file that this adds to, if it does.
  PairRunner(const SidesRequest& request, const OutputName& name, Progress& progress,
             const std::optional<PairFacts>& earlier);

  // Runs each side alone, and plans the pairs by what that shows.
  void warm_up();
  // Adds each run to `runs` as it finishes, so they keep one whose partner then fails.
  void run_pair(const PairFacts& facts, const std::string& title, std::vector<RunPtr>& runs);
  // Later pairs may time only so many of their turns as give the change to within `error`.
  void allow_error(double error) { allowed_error_ = error; }
  // Set if what was last thrown is the fault of a side.
  const std::optional<SideFailure>& failure() const { return failure_; }

 private:
  struct Contestant;
  using Order = std::array<std::size_t, 2>;
  using Pair = std::array<std::unique_ptr<Contestant>, 2>;
  // What has kept a pair from taking its turns to the end.
  struct Mishap {
    std::string why_no_turns;
    bool steps_vary = false;
    // If the turns prove not to be the cause, the side has failed, and this is thrown.
    std::optional<SideFailure> failure;
    std::exception_ptr error;
  };

  std::unique_ptr<Contestant> start(std::size_t side, const collector::TurnPlan* plan);
  void check_time(std::size_t side);
  std::vector<Run> finish(Contestant& contestant);
  void plan_by(const std::array<collector::Rehearsal, 2>& rehearsals);
  bool try_turns(const Order& order, const PairFacts& facts, std::vector<RunPtr>& runs);
  std::optional<Mishap> take_turns(const Order& order, const PairFacts& facts,
                                   std::vector<RunPtr>& runs);
  std::optional<Mishap> run_turns(const Pair& pair, std::size_t latest);
  Mishap mishap_of(Contestant& contestant);
  void run_in_sequence(const Order& order, const PairFacts& facts, std::vector<RunPtr>& runs);
  void keep(Contestant& contestant, PairFacts facts, std::vector<RunPtr>& runs);

  const SidesRequest& request_;
  const OutputName& name_;
  Progress& progress_;
  std::chrono::steady_clock::time_point began_ = std::chrono::steady_clock::now();
  std::chrono::steady_clock::time_point pair_began_ = began_;
  std::chrono::nanoseconds longest_pair_{};
  std::optional<SideFailure> failure_;
  std::mt19937_64 order_of_pairs_;
  std::mt19937_64 order_of_turns_;
  collector::TurnPlan plan_;
  collector::TurnSpread spread_;
  double allowed_error_ = 0;
  bool has_pairs_;  // Whose recordings later ones must match.
  bool is_planned_ = false;
  bool has_taken_turns_ = false;
  Nanos longest_run_ = 0;
  std::array<Nanos, 2> rests_alone_{};
};

}  // namespace warpsight
