// The commands against programs whose true step time a simulator knows.

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "tests/app/cli/command.h"
#include "tests/support/simulator.h"

namespace warpsight::test {
namespace {

RC_GTEST_PROP(SimulatedPrograms, EveryCommandGivesTheTrueStepTime, (std::uint32_t seed)) {
  const Program program = random_program(seed);
  const Command command;
  const std::string path = command.file("run.json", record(program).json());
  const auto time = Command::json({"info", path})["runs"][0]["step_time_ns"];
  RC_ASSERT(time.is_number());
  RC_ASSERT(std::abs(time.get<double>() / true_step_time(program) - 1) < 0.01);
  RC_ASSERT(Command::json({"analyze", path})["runs"][0]["step_time_ns"] == time);
  RC_ASSERT(Command::json({"diff", path, path})["metrics"]["step_time"]["after_ns"] == time);
}

// The after side is recorded in its own way, and its host may be quicker than before.
RC_GTEST_PROP(SimulatedPrograms, TheGateNeverPassesTwiceItsLimit, (std::uint32_t seed)) {
  const Program before = random_program(seed);
  Program after = random_program(seed + 1);
  after.marks = before.marks;
  const auto factor = [](int least, int most) {
    return *rc::gen::resize(100, rc::gen::inRange(least, most)) / 100.0;
  };
  after.step = slowed(before, factor(90, 170), factor(50, 170)).step;
  const double growth = true_step_time(after) / true_step_time(before) - 1;
  RC_PRE(growth > 0.03);

  const Command command;
  const std::vector<std::string> diff = {"diff", command.file("a.json", record(before).json()),
                                         command.file("b.json", record(after).json())};
  std::vector<std::string> gated = diff;
  gated.insert(gated.end(), {"--fail-if-slower", std::to_string(100 * growth / 2)});
  RC_ASSERT(Command::run(gated).status != 0);
  const auto answer = Command::json(diff);
  RC_ASSERT(answer["verdict"] == "slower" ||
            (answer["verdict"] == "inconclusive" && growth < 0.125));
  std::int64_t explained = 0;
  for (const auto& part : answer["explanation"]) explained += part["delta_ns"].get<std::int64_t>();
  RC_ASSERT(answer["metrics"]["step_time"]["delta_ns"] == explained);
}

RC_GTEST_PROP(SimulatedPrograms, TheGatePassesAProgramThatIsNoSlower, (std::uint32_t seed)) {
  const Program before = random_program(seed);
  const Command command;
  const Outcome outcome = Command::run(
      {"diff", command.file("a.json", record(before).json()),
       command.file("b.json", record(slowed(before, 0.97, 0.97)).json()), "--fail-if-slower", "5"});
  RC_LOG() << outcome.out << outcome.err;
  RC_ASSERT(outcome.status == 0);
}

}  // namespace
}  // namespace warpsight::test
