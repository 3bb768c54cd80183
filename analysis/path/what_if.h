#pragma once

#include <memory>
#include <stop_token>
#include <string>
#include <vector>

#include "analysis/path/parts.h"
#include "analysis/path/targets.h"

// What a change would do to the step time. docs/reference/path.md has the rules.
namespace warpsight {

struct Prediction {
  std::shared_ptr<const DependencyGraph> graph;
  Changes question;
  std::shared_ptr<const Edit> edit;
  std::shared_ptr<const Schedule> schedule;
  Nanos step_time = 0;
  Nanos predicted = 0;
  Interval range;  // Both ends count.
  Limit limit;     // Afterwards.
  PartTimes parts{};
  std::vector<std::string> changes;  // "gemm 2× as fast"
  std::vector<std::string> assumptions;

  Nanos gain() const { return step_time - predicted; }
};

// Throws Error if the run cannot answer that question, with the reason.
Prediction predict(std::shared_ptr<const DependencyGraph> graph, const Changes& changes,
                   const std::stop_token& stop = {});

// What the targets take in a step, on the path or off it. In a job, on the rank where that is most.
MaybeNanos time_of_targets(const DependencyGraph& graph, const Changes& changes);

// "Predicted: the step would take 1.20 ms (1.10 ms to 1.35 ms) in place of 2.00 ms: ..."
std::string prediction_headline(const Prediction& prediction);

// The steady step that is nearest to the mean, or the whole run, at the times of a schedule. Its
// label is "Step 12". It is for drawing only: no session may hold a predicted run, so that nothing
// takes it for measured.
RunPtr usual_step_in(const Schedule& schedule, std::size_t run);

}  // namespace warpsight
