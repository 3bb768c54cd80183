#pragma once

#include <array>
#include <cstdint>
#include <random>
#include <string>
#include <vector>

#include "collector/record/core_use.h"
#include "collector/spool/step_board.h"

// How two programs are to be timed against each other, going by a run of each alone.
namespace warpsight::collector {

// What a run of one program alone has shown.
struct Rehearsal {
  Nanos wall = 0;
  spool::StepSignal signal = spool::StepSignal::None;
  std::uint32_t steps = 0;
  std::uint32_t steppers = 0;  // The processes that make them.
  bool are_in_step = true;     // All of those make as many, at the same time.
  // The times of the first steps. That of the very first is not known, and is 0.
  std::vector<Nanos> first_steps;
  Nanos longest_later_step = 0;
  CoreUse use;  // During the steps.

  // In bytes: what it held, and what was still free then.
  std::int64_t memory = 0;
  std::int64_t memory_left = 0;
  std::int64_t gpu_memory = 0;
  std::int64_t gpu_memory_left = 0;
};

// The time in a usual step in which no thread wanted a core, or 0 if that is under a tenth of it.
Nanos rest_in_usual_step(const Rehearsal& side);

enum class Method : std::uint8_t {
  Turns,       // Both are alive, and take turns of a few steps.
  InSequence,  // One after another, with the steps timed.
  WholeRuns,   // One after another, recorded from start to end.
};

struct TurnPlan {
  Method method = Method::WholeRuns;
  std::string why_no_turns;

  // By side.
  std::array<spool::StepSignal, 2> signals{};
  std::array<std::uint32_t, 2> steppers{};

  // These count steps. A run is recorded up to `recorded`, and timed from there to `last`, or with
  // 0 to wherever it ends.
  std::uint32_t warm_up = 0;
  std::uint32_t recorded = 0;
  std::uint32_t last = 0;
  // Both use one core, and no GPU. They then run on the same core, since cores differ in speed.
  bool are_single_threaded = false;
  // They start and warm up at the same time, which saves that time, and is not recorded.
  bool start_together = false;
  std::uint32_t turn = 0;
  std::uint32_t lead_in = 0;  // At the start of each turn, and not timed.

  void go_in_sequence(std::string why);
};

// Each side in turn runs the same steps.
struct Turn {
  enum class Use : std::uint8_t {
    Recorded,
    Timed,
    SideBySide,  // Both sides take it at once, so its time only shows whether it stands out.
  };

  Use use = Use::Timed;
  std::uint32_t lead_in = 0;
  std::uint32_t last_step = 0;
  std::size_t first_side = 0;
};

// The turns of a plan of Method::Turns.
std::vector<Turn> turns_of(const TurnPlan& plan, std::mt19937_64& random);

// For a first pair that has to serve as the rehearsal.
TurnPlan plan_without_rehearsal();
// `earlier` is the plan of pairs that are already done, whose recordings the new ones must match.
TurnPlan plan_turns(const std::array<Rehearsal, 2>& sides, const TurnPlan* earlier = nullptr);

}  // namespace warpsight::collector
