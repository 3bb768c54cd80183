#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "storage/document/timeline_reader.h"

namespace warpsight::db {

// The file's ids of one run's rows in one table.
struct FileIds {
  std::int64_t first = 0;
  std::int64_t count = 0;

  template <class Id>
  Id local(std::int64_t id, std::string_view table) const {
    if (id < first || id >= first + count) require(false, table);
    return static_cast<Id>(id - first);
  }
};

// The events that were read of a run that is not read whole.
struct Part {
  Interval window;
  std::vector<EventId> events;  // As numbered in the whole run, in order.

  // An event's id in the part, or kNoEvent.
  EventId find(EventId event) const {
    const auto found = std::ranges::lower_bound(events, event);
    return found != events.end() && *found == event ? static_cast<EventId>(found - events.begin())
                                                    : kNoEvent;
  }
  // The ids in the part of those that it has of a range.
  IdRange<EventId> within(IdRange<EventId> range) const {
    const auto place = [this](std::size_t event) {
      return static_cast<std::size_t>(std::ranges::lower_bound(events, id_at<EventId>(event)) -
                                      events.begin());
    };
    return {place(range.first), place(range.last)};
  }
};

struct RunIds {
  FileIds processes;
  FileIds threads;
  FileIds symbols;
  FileIds arg_sets;
  FileIds tracks;
  FileIds events;
  FileIds frames;
  FileIds call_sites;
  std::optional<Part> part;
};

}  // namespace warpsight::db
