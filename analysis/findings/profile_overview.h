#pragma once

#include "analysis/findings/overview.h"
#include "analysis/ranks/blame.h"
#include "analysis/sweeps/heat_map.h"
#include "analysis/sweeps/sweep.h"

namespace warpsight {

// Each run's overview, and what the runs say together.
struct ProfileOverview {
  std::vector<Overview> runs;
  Alignment alignment;
  Blame blame;  // Filled in if there is a job.
  std::optional<Sweep> sweep;

  std::int64_t rank_of(std::size_t run) const { return *runs[run].run().rank; }
};

ProfileOverview profile_overview(const std::vector<AnalysedRunPtr>& runs,
                                 std::string_view step_range = {},
                                 const std::stop_token& stop = {});

// All runs in their order, unless they are a job of more than `most` ranks. Then the costliest come
// first, and the last is the median rank, to hold them against.
std::vector<std::size_t> runs_to_show(const ProfileOverview& profile, std::size_t most);

// The functions below need `profile.alignment.job`.

std::string job_headline(const ProfileOverview& profile);
// What the headline leaves out or cannot know, a sentence each.
std::vector<std::string> job_limits(const ProfileOverview& profile);
// The job's limits, and how well the ranks were matched.
std::string alignment_sentence(const ProfileOverview& profile);
// For each rank and step, how long the other ranks waited for it on average.
HeatMap straggler_map(const ProfileOverview& profile, std::size_t most_ranks = SIZE_MAX);

}  // namespace warpsight
