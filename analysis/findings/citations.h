#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/findings/overview.h"
#include "analysis/roofline/step_flops.h"

// What the reports of an overview look up in its run's events.
namespace warpsight {

struct CitedEvent {
  std::string name;
  Interval time;
};

struct CitedGap {
  GapCause cause = GapCause::Unknown;
  Interval span;
  std::string host_work;  // Empty if it is not known.
  MaybeNanos part_of_host_work;
  std::string next;  // The work that ended it, if any.
};

// All of it, for an overview that is kept without the events.
struct Citations {
  static constexpr std::size_t kMostGaps = 100;

  struct OfFinding {
    std::vector<CitedEvent> events;
  };
  struct OfGpu {
    std::vector<CitedGap> largest_gaps;
  };

  std::optional<StepFlops> flops;
  std::vector<CitedGap> largest_gaps_in_focus;
  std::vector<OfFinding> findings;
  std::vector<OfGpu> gpus;
};
Citations citations_of(const Overview& overview);

std::vector<CitedGap> cite(const Timeline& timeline, const std::vector<Gap>& gaps);

// These use the overview's own citations, if it has them.
std::optional<StepFlops> step_flops(const Overview& overview);
std::vector<CitedEvent> events_of_finding(const Overview& overview, std::size_t finding);
// Of the busiest GPU.
std::vector<CitedGap> largest_gaps_in_focus(const Overview& overview, std::size_t count);
std::vector<CitedGap> largest_gaps(const Overview& overview, std::size_t gpu, std::size_t count);

}  // namespace warpsight
