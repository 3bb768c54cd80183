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

  void add(std::int64_t id, std::string_view table) {
    if (count == 0) first = id;
    require(id >= 0 && id < kMaxTime && id == first + count++, table);
  }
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

  // kNoEvent for an event that was not read.
  EventId event(std::int64_t id, std::string_view table) const {
    const auto in_whole = events.local<EventId>(id, table);
    return part ? part->find(in_whole) : in_whole;
  }
  CallSiteId call_site(std::optional<std::int64_t> id, std::string_view table) const {
    return id ? call_sites.local<CallSiteId>(*id, table) : kNoCallSite;
  }
};

}  // namespace warpsight::db
