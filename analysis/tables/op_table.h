#pragma once

#include <cstdint>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "storage/model/run.h"

namespace warpsight {

// A printed row and a row computed from a trace are the same thing. docs/numbers.md defines the
// figures.
struct OpRow : SummaryRow {
  // GPU work that this op or range launched itself, by name.
  struct Work {
    std::string name;
    Kind kind = Kind::Kernel;
    std::int64_t calls = 0;
    Nanos time = 0;
  };

  std::string short_name;
  std::string group;        // The shape, stack, op or stream that sets the row apart, if grouped.
  std::string launched_by;  // For GPU work: the op that launched most of it.
  std::vector<Work> work;
};

enum class GroupBy : std::uint8_t { Name, Shape, Stack, Op, Stream };

struct OpTable {
  std::vector<OpRow> rows;  // Largest first: by self GPU time, then by self CPU time.
  // What shares are shares of.
  MaybeNanos cpu_self;
  MaybeNanos gpu_time;
};

// Linear in the number of events.
OpTable op_table(const Run& run, GroupBy group_by = GroupBy::Name,
                 const std::stop_token& stop = {});

// The row that events of this name count in: each ProfilerStep#N is a ProfilerStep*.
std::string_view row_name(std::string_view event_name);

// The events that a row of the ungrouped table stands for, in time order.
std::vector<EventId> events_of_row(const Timeline& timeline, std::string_view name, Kind kind);

}  // namespace warpsight
