#include "report/tables/job_grids.h"

#include "analysis/names/short_name.h"
#include "report/tables/overview_grids.h"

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
                         collective.longest_wait(),
                         collective.share_of(collective.last)->transfer});
  }
  return grid;
}

Grid rank_grid(const ProfileOverview& profile, const std::vector<std::size_t>& runs) {
  const Job& job = *profile.alignment.job;
  Grid grid{{{"rank", "Rank", Unit::Number},
             time_column("cost", "Others wait (mean)"),
             {"times_last", "Times last", Unit::Count},
             time_column("wait", "Waiting (sum)"),
             time_column("transfer", "Transfer (sum)"),
             {"unmatched", "Unmatched", Unit::Count},
             time_column("step_time", "Step time (mean)"),
             time_column("offset")}};
  std::vector<Collective::Share> sums(profile.runs.size());
  std::vector<std::int64_t> times_last(profile.runs.size());
  for (const Collective& collective : job.collectives) {
    ++times_last[collective.last];
    for (const Collective::Share& share : collective.shares) {
      sums[share.run].wait += share.wait;
      sums[share.run].transfer += share.transfer;
    }
  }
  for (const std::size_t run : runs) {
    grid.rows.push_back({profile.rank_of(run), profile.blame.costs[run], times_last[run],
                         sums[run].wait, sums[run].transfer, job.unmatched(run),
                         to_cell(profile.runs[run].steps.mean), job.offsets[run]});
  }
  return grid;
}

}  // namespace warpsight
