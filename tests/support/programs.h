#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "tests/support/traces.h"

// Traces of programs that are given as lists of launches. Times are microseconds.
namespace warpsight::test {

struct Launch {
  std::string op;  // Neighbours with the same op are one call of it. Empty for none.
  std::string kernel;
  std::int64_t duration = 100;
  bool ends_call = false;  // Even if the next has the same op.
};
using LaunchList = std::vector<Launch>;

// Each list is a marked step, unless there is only one.
inline Trace trace_of(const std::vector<LaunchList>& steps, std::int64_t now = 0) {
  Trace trace;
  int number = 0;
  for (const LaunchList& step : steps) {
    const std::int64_t step_start = now++;
    std::int64_t op_start = now;
    for (std::size_t i = 0; i < step.size(); ++i) {
      trace.kernel(step[i].kernel, now + 1, now + 3, step[i].duration);
      now += step[i].duration + 5;
      if (!step[i].ends_call && i + 1 < step.size() && step[i + 1].op == step[i].op) continue;
      if (!step[i].op.empty()) trace.op(step[i].op, op_start, now - op_start);
      op_start = now;
    }
    if (steps.size() > 1)
      trace.slice("user_annotation", "ProfilerStep#" + std::to_string(++number), step_start,
                  now - step_start);
  }
  return trace;
}

}  // namespace warpsight::test
