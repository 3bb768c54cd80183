#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/names/source_line.h"
#include "storage/model/ids.h"

namespace warpsight {

enum class FindingCode : std::uint8_t {
  LaunchBound,
  DataLoading,
  SyncStall,
  PageableCopy,
  ExposedCommunication,
  LateRank,
  WarmUp,
  ProfilerOverhead,
  DominantOp,
  LowOccupancy,
  HostWork,
  Recompilation,
  Allocator,
  Queued,
  SlowSteps,
  GarbageCollection,
};

struct Finding {
  FindingCode code = FindingCode::LaunchBound;
  Nanos at_stake = 0;
  Nanos out_of = 0;  // The steady steps, or with none wall time or a summary's total.
  std::string title;
  std::string evidence;
  std::string advice;
  std::vector<EventId> events;   // The largest cases, largest first. None in a summary.
  std::optional<Interval> when;  // The time to look at, if it is not that of the first event.
  // The innermost frame of the user's own code that holds most of what is at stake.
  std::optional<SourceLine> where;
  std::string layer;  // The module that holds most of it, if one does: "blocks.2.attention".
  // The finding that this one is only a sign of, and comes after.
  std::optional<FindingCode> cause;
  bool precedes_steps = false;  // Such a finding is of set-up, and comes last.
  // What its cure is predicted to gain in a step, or in a run that has none: of the time that is
  // at stake here, and in all, since a cure can shorten the waits of other findings too.
  MaybeNanos gain;
  MaybeNanos whole_gain;
};

std::string_view finding_code(FindingCode code);
// The change that a finding's gain is of: "Take data loading out of the step".
std::string_view cure_of(FindingCode code);

// A finding with the usual title and advice for its code.
Finding make_finding(FindingCode code, Nanos at_stake, Nanos out_of, std::string evidence);

// "log_metrics (/home/me/train.py:43), in layer blocks.2". Empty if neither is known.
std::string place_of(const Finding& finding);

// Whether it has at least 5 % at stake.
bool is_worth_reporting(const Finding& finding);

// Keeps the largest of each code, if it is worth reporting, and puts the most gain first, or
// where gains are unknown, the most at stake.
void rank_findings(std::vector<Finding>& findings);

}  // namespace warpsight
