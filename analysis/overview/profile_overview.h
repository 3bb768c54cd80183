#pragma once

#include "analysis/overview/heat_map.h"
#include "analysis/overview/overview.h"
#include "analysis/overview/ranks.h"
#include "analysis/overview/sweep.h"

namespace warpsight {

// Each run's overview, and what the runs say together.
struct ProfileOverview {
  std::vector<Overview> runs;
  Alignment alignment;
  std::optional<Sweep> sweep;

  std::int64_t rank_of(std::size_t run) const { return *runs[run].run().rank; }
};

ProfileOverview profile_overview(const std::vector<AnalysedRunPtr>& runs,
                                 std::string_view step_range = {},
                                 const std::stop_token& stop = {});

// These three need a job.
std::string job_headline(const ProfileOverview& profile);
std::string alignment_sentence(const Job& job);
// For each rank and step, how long the other ranks waited for it on average.
HeatMap straggler_map(const ProfileOverview& profile);

}  // namespace warpsight
