#pragma once

#include <optional>

#include "storage/build/window_filter.h"
#include "storage/document/event_table.h"

namespace warpsight::db {

// Reads only the events that `finder` needs. Empty if it needs the whole run.
std::optional<Part> read_part(EventTable& table, Run& run, const RunIds& ids,
                              const WindowFinder& finder);

}  // namespace warpsight::db
