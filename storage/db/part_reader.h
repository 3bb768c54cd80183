#pragma once

#include <optional>

#include "storage/db/event_table.h"
#include "storage/model/sieve.h"

namespace warpsight::db {

// Reads only the events that `finder` needs. Empty if it needs the whole run.
std::optional<Part> read_part(EventTable& table, Run& run, const RunIds& ids,
                              const PartFinder& finder);

}  // namespace warpsight::db
