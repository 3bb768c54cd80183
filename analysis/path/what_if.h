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
  std::shared_ptr<const Edit> edit;
  Nanos step_time = 0;
  Nanos predicted = 0;
  Interval range;  // Both ends count.
  // What the targets take in a step, on the path or off it. In a job, on the rank where it is most.
  MaybeNanos matched;
  Limit limit;  // Afterwards.
  PartTimes parts{};
  std::vector<std::string> changes;  // "gemm 2× as fast"
  std::vector<std::string> assumptions;

  Nanos gain() const { return step_time - predicted; }
};

// Throws Error if the run cannot answer that question, with the reason.
Prediction predict(std::shared_ptr<const DependencyGraph> graph, const Changes& changes,
                   const std::stop_token& stop = {});

// "The step would take 1.20 ms (1.10 ms to 1.35 ms) in place of 2.00 ms: 1.67× faster. ..."
std::string prediction_headline(const Prediction& prediction);

// The steady step that is nearest to the mean, or the whole run, as it was and as it would be.
// For drawing only: no session may hold the predicted run, so that nothing takes it for measured.
struct PredictedStep {
  RunPtr recorded;
  RunPtr predicted;
  std::string title;  // "Step 12"
};
PredictedStep predicted_step(const Prediction& prediction, std::size_t run);

}  // namespace warpsight
