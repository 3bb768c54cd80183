#pragma once

#include <memory>

#include "analysis/memory/memory_pool.h"

namespace warpsight {

// The peak before and after. A side's peak is the highest of its runs, ranks and GPUs, since that
// is the one that must fit.
struct MemoryChange {
  // What a line or a kind holds at each side's peak.
  struct Row {
    std::string name;
    std::optional<SourceLine> where;
    std::int64_t before = 0;
    std::int64_t after = 0;

    std::int64_t delta() const { return after - before; }
  };
  struct Side {
    std::string device;
    std::int64_t peak = 0;
    std::int64_t lowest_peak = 0;  // Of its repeats.
    std::optional<std::int64_t> reserved;
    bool ran_out = false;
    std::string unfinished;  // Why a run may not have reached its peak. Empty if none says so.
  };

  Side before;
  Side after;
  // Those that changed, largest change first. Each list adds up to the change in the peak.
  std::vector<Row> lines;
  std::vector<Row> kinds;
  // Why the peaks do not measure the same thing. Empty if they do.
  std::string doubt;
  bool is_of_snapshots = false;  // They have no time to compare.

  std::int64_t delta() const { return after.peak - before.peak; }
  bool has_lines() const;
  // With no stacks, kinds say more.
  const std::vector<Row>& telling_rows() const { return has_lines() ? lines : kinds; }
};

// The runs of each execution of a program: one, or its ranks.
using Executions = std::vector<std::vector<RunPtr>>;

// Null if a run has no allocations.
std::shared_ptr<const MemoryChange> memory_change(const Executions& before, const Executions& after,
                                                  const std::stop_token& stop = {});

// "The peak of GPU memory rose by 4.91 GiB (303.8 %), from 1.62 GiB to 6.53 GiB"
std::string describe_peaks(const MemoryChange& change);
// That, what is in doubt, and the line behind it.
std::string memory_change_sentence(const MemoryChange& change);

}  // namespace warpsight
