#pragma once

#include <optional>
#include <vector>

#include "analysis/index/backward_calls.h"
#include "analysis/tables/row_names.h"

namespace warpsight {

// Whether a track's events spend their thread's time.
inline bool runs_on_cpu(TrackRole role) {
  return role == TrackRole::Host || role == TrackRole::Python || role == TrackRole::Overhead;
}

// What a walk must know ahead, and what all walks share.
struct CallSurvey {
  CallSurvey(const Timeline& timeline, GroupBy group_by);

  RowNames names;
  // Host tracks come first, and the overhead tracks are the last of them.
  std::size_t host_count = 0;
  std::size_t first_overhead = 0;
  bool has_gpu_work = false;
  std::optional<StringId> memory_mark;
  std::vector<IdRange<EventId>> instants;  // By thread, if there are memory marks.
  // The events whose parent is a host event on another track, in the order of their parents.
  Column<std::size_t, EventId> caused;
  std::vector<BackwardCall> backward;
  // Of each host event, counted up to two. A walk adds those on its own track.
  Column<EventId, std::uint8_t> children;
};

// Where to cut the first `count` events into about equal parts, between outermost calls.
std::vector<std::size_t> cuts_between_calls(const Timeline& timeline, std::size_t count,
                                            std::size_t parts);

}  // namespace warpsight
