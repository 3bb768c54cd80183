#pragma once

#include <span>
#include <vector>

#include "views/timeline/timeline_state.h"

namespace warpsight {

// The calls among `events` that were made in `window`, each as the span of its GPU work, or with
// none as its own span.
std::vector<Interval> call_spans(const Scene& scene, std::span<const EventId> events,
                                 Interval window);

// Pairs calls by their order. Empty unless both sides have as many, since order then proves
// nothing.
std::vector<Ribbon> pair_calls(const std::vector<Interval>& before,
                               const std::vector<Interval>& after);

}  // namespace warpsight
