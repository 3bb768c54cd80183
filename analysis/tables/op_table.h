#pragma once

#include <cstdint>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/index/time_window.h"
#include "analysis/names/short_name.h"
#include "storage/model/run.h"

namespace warpsight {

// A printed row and a row computed from a trace are the same thing. docs/reference/numbers.md
// defines the figures.
struct OpRow : SummaryRow {
  // GPU work that this op or range launched itself, by name, or the kernels of a class.
  struct Work {
    std::string name;
    Kind kind = Kind::Kernel;
    std::int64_t calls = 0;
    Nanos time = 0;
    std::string short_name;
  };

  std::string short_name;
  std::string group;        // The shape, stack, op or stream that sets the row apart, if grouped.
  std::string launched_by;  // For GPU work: the op that launched most of it.
  std::vector<Work> work;
  std::vector<Work> launchers;  // For GPU work: its calls and time under each op.
  MaybeNanos p95;
  MaybeNanos deviation;
  std::optional<std::int64_t> bytes;  // Copied or set.
};

// A sum with an unknown part is unknown.
inline void add_known(std::optional<std::int64_t>& sum, std::optional<std::int64_t> part) {
  sum = sum && part ? std::optional(*sum + *part) : std::nullopt;
}

// Class joins the rows of kernels. The others split rows.
enum class GroupBy : std::uint8_t { Name, Shape, Stack, Op, Stream, Class };

struct TableSpec {
  GroupBy group_by = GroupBy::Name;
  // Chooses the events, and changes none of their figures. Only a timeline can have one.
  std::optional<TimeWindow> window;

  bool operator==(const TableSpec&) const = default;
};

struct OpTable {
  std::vector<OpRow> rows;  // Largest first: by self GPU time, then by self CPU time.
  // The totals that the shares of rows refer to.
  MaybeNanos cpu_self;
  MaybeNanos gpu_time;
  // In a window: the work that its ops launched, some of which may run after it.
  MaybeNanos launched_time;
};

// A run's table of ops, kernels and calls. Linear in the number of events.
OpTable op_table(const Run& run, const TableSpec& spec, const std::stop_token& stop = {});
OpTable op_table(const Run& run, GroupBy group_by = GroupBy::Name,
                 const std::stop_token& stop = {});

// Whether rows were to be split by something that the source does not record.
bool lacks_groups(const OpTable& table, GroupBy group_by);

// The row that events of this name count in: each ProfilerStep#N is a ProfilerStep*.
std::string_view row_name(std::string_view event_name);

// The events that a row of the ungrouped table stands for, in time order.
std::vector<EventId> events_of_row(const Timeline& timeline, std::string_view name, Kind kind);
std::vector<EventId> events_of_rows(const Timeline& timeline, std::span<const NameOfKind> rows);

}  // namespace warpsight
