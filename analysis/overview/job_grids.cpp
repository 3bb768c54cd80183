#include "analysis/overview/job_grids.h"

#include <algorithm>

#include "analysis/names/short_name.h"
#include "analysis/overview/grids.h"

namespace warpsight {

Grid collective_grid(const ProfileOverview& profile) {
  Grid grid{{{"name", "", Unit::Name},
             {"short_name", "Collective", Unit::Name},
             time_column("start", "At"),
             {"last_rank", "Last rank", Unit::Number},
             time_column("wait", "Longest wait"),
             time_column("transfer", "Transfer")}};
  for (const Collective& collective : profile.alignment.job->collectives) {
    grid.rows.push_back({collective.name, short_name(collective.name, Kind::Kernel),
                         collective.start, profile.rank_of(collective.last),
                         collective.longest_wait(), collective.shares[collective.last].transfer});
  }
  return grid;
}

Grid rank_grid(const ProfileOverview& profile) {
  const Job& job = *profile.alignment.job;
  Grid grid{{{"rank", "Rank", Unit::Number},
             {"times_last", "Times last", Unit::Count},
             time_column("wait", "Waiting"),
             time_column("transfer", "Transfer"),
             time_column("step_time", "Step time"),
             time_column("offset")}};
  for (std::size_t run = 0; run < profile.runs.size(); ++run) {
    Collective::Share sum;
    for (const Collective& collective : job.collectives) {
      sum.wait += collective.shares[run].wait;
      sum.transfer += collective.shares[run].transfer;
    }
    grid.rows.push_back({profile.rank_of(run),
                         std::int64_t{std::ranges::count(job.collectives, run, &Collective::last)},
                         sum.wait, sum.transfer, to_cell(profile.runs[run].step_mean),
                         job.offsets[run]});
  }
  return grid;
}

}  // namespace warpsight
