#pragma once

#include <functional>
#include <span>
#include <string_view>

#include "base/progress.h"
#include "storage/model/run.h"
#include "storage/sqlite/pages.h"

namespace warpsight {
struct SpilledRun;
}

namespace warpsight::db {

inline constexpr std::string_view kEventColumns =
    "id,track_id,symbol_id,offset_ns,duration_ns,parent_id,flags,arg_set_id,"
    "value0,value1,value2,value3,value4,value5";

// Their places in a row.
namespace event_column {
inline constexpr std::size_t kId = 0;
inline constexpr std::size_t kSymbol = 2;
inline constexpr std::size_t kStart = 3;
inline constexpr std::size_t kDuration = 4;
inline constexpr std::size_t kParent = 5;
inline constexpr std::size_t kFlags = 6;
inline constexpr std::size_t kArgSet = 7;
inline constexpr std::size_t kFirstValue = 8;
}  // namespace event_column

std::size_t event_count(std::span<const RunPtr> runs);
std::size_t event_count(std::span<const SpilledRun> runs);

// Calls `take` with each row of the table `event`, in order.
void each_event_row(std::span<const RunPtr> runs, Progress& progress,
                    const std::function<void(const sqlite::IntegerRow&)>& take);
void each_event_row(std::span<const SpilledRun> runs, Progress& progress,
                    const std::function<void(const sqlite::IntegerRow&)>& take);

}  // namespace warpsight::db
