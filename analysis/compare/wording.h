#pragma once

#include <string>
#include <vector>

#include "analysis/compare/comparison.h"

// A comparison in words, the same in the window and in every report.
namespace warpsight {

// The verdict as a word: "Faster", "Inconclusive", "Unrelated", ...
std::string verdict_title(const Comparison& comparison);
// "wall time fell by 33.7 %"
std::string headline_sentence(const Comparison& comparison);
// What the verdict rests on, and what would settle it.
std::string evidence_sentence(const Comparison& comparison);
// "The change is made up of compute −114.2 ms and GPU idle +12.2 ms." Empty with no explanation.
std::string explanation_sentence(const Comparison& comparison);
// Which large changes were on the critical path, and which could not have mattered. Empty if that
// is unknown, or if a run with no GPU has all on its path.
std::string path_sentence(const Comparison& comparison);
// A figure of the comparison, for a table or a card. It points into the comparison.
struct TitledChange {
  std::string title;
  const MetricChange* change = nullptr;
  std::string rates;  // For a kind of step, its tokens a second: "2,860 → 3,120".
};
// The figures that either side has, the headline first.
std::vector<TitledChange> figures_to_show(const Comparison& comparison);
// "wall time outside the steady steps rose by 1.20 s"
std::string describe_loss(const Comparison::Loss& loss);
// "a.json and 2 more"
std::string side_title(const Comparison::Side& side);
// "GPU time per step"
std::string measure_title(RowMeasure measure, bool by_step);
// "fused: the kernel's name lists the ops"
std::string describe_match(const RowChange& row);
// "−12.0 % to −7.9 %". Empty with no interval.
std::string describe_interval(const MetricChange& change);

// "303.4 ms → 201.2 ms"
std::string before_and_after(const MetricChange& change);
// "−102.2 ms · 1.51× faster"
std::string describe_change(const MetricChange& change);

// A sentence that begins with a name from the profile.
struct Remark {
  std::string name;
  std::string rest;
};
// What a reader should learn at once: the largest change, and what adds to it or hides it.
std::vector<Remark> remarks_on(const Comparison& comparison);
std::string remarks_sentence(const Comparison& comparison);
// "+4.2 %"
std::string signed_share(double share);

}  // namespace warpsight
