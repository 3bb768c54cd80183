#include "analysis/tables/row_events.h"

#include "analysis/index/arguments.h"
#include "analysis/tables/grouping.h"
#include "analysis/tables/row_names.h"
#include "base/progress.h"

namespace warpsight {
namespace {

// An only child with its parent's name counts as the parent's call.
EventId outer_call(const Timeline& timeline, EventId op) {
  for (; op != kNoEvent && timeline.parent(op) != kNoEvent; op = timeline.parent(op)) {
    const EventId parent = timeline.parent(op);
    if (timeline.events.symbol[parent] != timeline.events.symbol[op] ||
        index_of(op) != index_of(parent) + 1)
      break;
    // A sibling would be the first event to start once this one has ended.
    const IdRange<EventId> track = timeline.track(timeline.track_of(op)).events;
    const EventId next =
        *starting_in(timeline, {index_of(op) + 1, track.last}, {timeline.end(op), kMaxTime})
             .begin();
    if (track.contains(next) && timeline.parent(next) == parent) break;
  }
  return op;
}

}  // namespace

std::vector<EventId> events_of_row(const Timeline& timeline, const TableSpec& spec,
                                   const OpRow& row, const OpRow::Work* work,
                                   const std::stop_token& stop) {
  const bool is_class = row.kind == Kind::Kernel && spec.group_by == GroupBy::Class;
  std::vector<NameOfKind> wanted = {{row.name, row.kind}};
  if (work != nullptr) {
    wanted = {{work->name, work->kind}};
  } else if (is_class) {
    wanted.clear();
    for (const OpRow::Work& each : row.work) wanted.push_back({each.name, each.kind});
  }
  std::vector<EventId> events = events_of_rows(timeline, wanted);
  Grouping grouping(timeline, spec.group_by);
  // One kernel can be in several classes, by the op that launched it.
  const auto names = is_class ? std::optional(RowNames(timeline, spec.group_by)) : std::nullopt;
  const auto belongs = [&](EventId event) {
    if (spec.window && !spec.window->holds(timeline, event)) return false;
    if (names) return names->name(names->of_row(event, op_around(timeline, event))) == row.name;
    if (!grouping.splits()) return true;
    const Track& track = timeline.track(timeline.track_of(event));
    return grouping.text(grouping.group_of(event, op_around(timeline, event), track)) == row.group;
  };
  std::erase_if(events, [&](EventId event) {
    throw_if_stopped(stop);
    if (work == nullptr || is_class) return !belongs(event);
    if (spec.window && !spec.window->credits(timeline, event)) return true;
    const EventId op = outer_call(timeline, op_around(timeline, event));
    return op == kNoEvent || timeline.kind(op) != row.kind ||
           row_name(timeline.name(op)) != row.name || !belongs(op);
  });
  return events;
}

std::string group_of_event(const Timeline& timeline, GroupBy group_by, EventId event) {
  Grouping grouping(timeline, group_by);
  if (!grouping.splits()) return {};
  const Track& track = timeline.track(timeline.track_of(event));
  return std::string(grouping.text(grouping.group_of(event, op_around(timeline, event), track)));
}

}  // namespace warpsight
